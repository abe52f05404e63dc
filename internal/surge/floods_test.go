package surge

import (
	"fmt"
	"testing"
	"time"
)

// reader is on a phone, and stays in line. Half confirm, 1 to 25 minutes after their mail.
func (w *world) reader() visitor {
	v := visitor{network: w.anyKey(), mailbox: w.anyKey(), perWork: phone, patience: time.Hour}
	if delays := []int{1, 1, 2, 2, 3, 3, 5, 8, 15, 25}; w.random.IntN(2) == 0 {
		v.confirmsAfter = time.Duration(delays[w.random.IntN(len(delays))]) * time.Minute
	}
	return v
}

// bots are like the one given. Each has a network and a victim of its own, unless that one names them.
func (w *world) bots(like visitor) func() visitor {
	return func() visitor {
		v := like
		v.isBot = true
		if v.network == 0 {
			v.network = w.anyKey()
		}
		if v.mailbox == 0 {
			v.mailbox = w.anyKey()
		}
		return v
	}
}

const (
	floodSize, floodSpan = 10_000, 10 * time.Minute
	// fast is a bot's time for one challenge.
	fast = 250 * time.Millisecond
)

func allDay(like visitor) func(*world) {
	return func(w *world) { w.send(19*24*60, 0, day, w.bots(like)) }
}

func hourly(times int, like visitor) func(*world) {
	return func(w *world) {
		for hour := range times {
			w.send(floodSize, time.Duration(hour)*time.Hour, floodSpan, w.bots(like))
		}
	}
}

// The figures in docs/security.md are this test's, with -v.
func TestFloodsMailFewVictimsAndReadersHardlyWait(t *testing.T) {
	for _, c := range []struct {
		name          string
		flood         func(*world)
		victims       int
		median, worst time.Duration
	}{
		{"one network", allDay(visitor{network: sameNetwork, perWork: fast}), 300, 0, 0},
		{"one network that waits in line", allDay(visitor{network: sameNetwork, perWork: fast, patience: 5 * time.Second}), 300, 0, 0},
		{"one address", allDay(visitor{mailbox: sameMailbox, perWork: fast}), 1, 0, 0},
		{"solving nothing", hourly(1, visitor{}), 300, 10 * time.Second, 10 * time.Second},
		{"solving nothing and pressing the button", hourly(1, visitor{patience: time.Minute}), 300, 10 * time.Second, 10 * time.Second},
		{"solving once", hourly(1, visitor{perWork: fast}), 600, time.Minute, 5 * time.Minute},
		{"solving once every hour", hourly(24, visitor{perWork: fast}), 1500, time.Minute, 5 * time.Minute},
	} {
		for _, readers := range []int{24, 1440} {
			t.Run(fmt.Sprintf("%s/%d readers", c.name, readers), func(t *testing.T) {
				w := newWorld(1)
				c.flood(w)
				w.send(readers, 0, day-time.Hour, w.reader)
				w.send(10, 0, floodSpan, w.reader)
				w.run(day)

				victims, waits := len(w.victims)+w.sameVictim, w.waits()
				median, worst := waits[len(waits)/2], waits[len(waits)-1]
				t.Logf("%s, %d readers: %d victims; waits of %v at the median and %v at worst; a meter of %d bytes",
					c.name, readers, victims, median, worst, w.largest)
				if victims > c.victims || median > c.median || worst > c.worst || w.largest > 1200 {
					t.Errorf("want at most %d victims, waits of %v and %v, and a small meter", c.victims, c.median, c.worst)
				}
			})
		}
	}
}

func TestALaunchIsMailedByMinuteEleven(t *testing.T) {
	for name, patience := range map[string]time.Duration{"readers wait": time.Hour, "readers leave": 0} {
		for seed := range uint64(3) {
			w := newWorld(seed)
			w.send(floodSize, 0, floodSpan, func() visitor {
				v := w.reader()
				v.patience = patience
				return v
			})
			w.run(11 * time.Minute)
			waits := w.waits()
			t.Logf("%s: %v at the median and %v at worst", name, waits[len(waits)/2], waits[len(waits)-1])
			if len(waits) != floodSize || waits[len(waits)-1] == day {
				t.Errorf("%s: some had no mail", name)
			}
		}
	}
}

func TestALaunchDoesNotReleaseTheFloodsBeforeAndAfterIt(t *testing.T) {
	w := newWorld(1)
	w.send(floodSize, 0, floodSpan, w.bots(visitor{perWork: fast}))
	w.send(floodSize, 7*time.Hour, floodSpan, w.reader)
	w.send(floodSize, 7*time.Hour+20*time.Minute, floodSpan, w.bots(visitor{perWork: fast}))
	w.run(day)
	if waits := w.waits(); len(w.victims) > 600 || waits[len(waits)-1] > 11*time.Minute {
		t.Errorf("%d victims, and a reader waited %v", len(w.victims), waits[len(waits)-1])
	}
}

// Without the bot, the longest wait is just under five minutes.
func TestOneNetworkCannotCrowdOutALaunch(t *testing.T) {
	w := newWorld(1)
	w.send(3*floodSize, time.Minute, floodSpan, w.bots(visitor{network: sameNetwork, perWork: fast}))
	w.send(floodSize, 0, floodSpan, w.reader)
	w.run(20 * time.Minute)
	if waits := w.waits(); len(w.victims) > perHour || waits[len(waits)-1] > 7*time.Minute {
		t.Errorf("%d victims, and a reader waited %v", len(w.victims), waits[len(waits)-1])
	}
}

func TestAnAudienceOnOneNetworkIsMailedAsItConfirms(t *testing.T) {
	w := newWorld(1)
	w.send(200, 0, 2*time.Minute, func() visitor {
		v := w.reader()
		v.network, v.patience = sameNetwork, 0
		return v
	})
	w.run(time.Hour)
	if waits := w.waits(); waits[len(waits)-1] > 10*time.Minute {
		t.Errorf("a reader waited %v", waits[len(waits)-1])
	}
}

// Bots that have the processors of so many phones all work in line, each for just long enough to win.
func TestBotsThatWorkInLineGetTheAllowanceAndMustOutworkAPhone(t *testing.T) {
	for _, phones := range []int{4, 6, 16} {
		w := newWorld(1)
		hourly(6, visitor{perWork: fast})(w)
		var next func()
		next = func() {
			v := new(w.bots(visitor{perWork: phone / time.Duration(phones), patience: time.Hour})())
			w.arrive(v)
			var watch func()
			watch = func() {
				if v.mailed.IsZero() {
					w.after(time.Second, watch)
				} else {
					next()
				}
			}
			w.after(time.Second, watch)
		}
		next()
		for hour := range 5 {
			w.send(3, time.Duration(hour+1)*time.Hour, floodSpan, func() visitor {
				v := w.reader()
				v.confirmsAfter = 0
				return v
			})
		}
		w.run(6 * time.Hour)
		waits := w.waits()
		t.Logf("%d phones: %d victims in the busiest hour; readers waited %v at the median", phones, w.busiestHour(), waits[len(waits)/2])
		if w.busiestHour() > perHour || phones <= 4 && waits[len(waits)/2] > 5*time.Minute {
			t.Error("want no more than the allowance, and no long wait for so little work")
		}
	}
}
