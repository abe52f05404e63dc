package surge

import (
	"container/heap"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"
)

var noon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

const (
	perHour = 300
	day     = 24 * time.Hour
	// phone is how long a slow phone is taken to need for one challenge.
	phone = 2 * time.Second
	// No visitor gets these keys by chance.
	sameNetwork, sameMailbox Key = 1, 1
)

// visitor is a reader or a bot, and what it is willing to do.
type visitor struct {
	network, mailbox Key
	isBot            bool
	// perWork is its time for one challenge. At zero it solves none, and asks to be held instead.
	perWork time.Duration
	// patience is how long it stays in line, and confirmsAfter is zero if it never confirms.
	patience, confirmsAfter time.Duration

	arrived, requested, mailed time.Time
	admission                  Admission
}

// world plays visitors against a Meter on a simulated clock. It stands in for the storage only.
type world struct {
	meter   Meter
	now     time.Time
	random  *rand.Rand
	events  events
	held    []*visitor
	placed  []*visitor
	readers []*visitor
	// victims has the time at which each was mailed. The owner of sameMailbox is counted apart, and once.
	victims    []time.Time
	sameVictim int
	// largest is the most bytes that the meter took.
	largest int
}

func newWorld(seed uint64) *world { return &world{now: noon, random: rand.New(rand.NewPCG(seed, 2))} }

func (w *world) anyKey() Key { return Key(2 + w.random.IntN(65534)) }

func (w *world) after(d time.Duration, do func()) { heap.Push(&w.events, event{w.now.Add(d), do}) }

// send has so many visitors arrive at random times in a span.
func (w *world) send(count int, from, span time.Duration, like func() visitor) {
	for range count {
		w.after(from+time.Duration(w.random.Int64N(int64(span))), func() { w.arrive(new(like())) })
	}
}

func (w *world) arrive(v *visitor) {
	v.arrived = w.now
	if !v.isBot {
		w.readers = append(w.readers, v)
	}
	if w.meter.HasRoom(Request{Network: v.network}) || v.perWork == 0 {
		w.admit(v, false)
	} else {
		w.after(v.perWork, func() { w.admit(v, true) })
	}
}

func (w *world) admit(v *visitor, solved bool) {
	v.requested = w.now
	v.admission = w.meter.Admit(Request{Network: v.network, Mailbox: v.mailbox, Solved: solved, ID: uuid.Max})
	if !v.admission.IsHeld() {
		w.mail(v, v.admission.Pool)
		return
	}
	w.held = append(w.held, v)
	if v.admission.Place > 0 {
		w.placed = append(w.placed, v)
	}
	w.wait(v, 0)
}

// wait does one more round of work, or without JavaScript presses the button after ten seconds.
func (w *world) wait(v *visitor, done int) {
	if w.now.Sub(v.requested) >= v.patience {
		return
	}
	work, takes := 0, 10*time.Second
	if v.perWork > 0 {
		work = NextWork(done)
		takes = time.Duration(work) * v.perWork
	}
	w.after(takes, func() {
		if pool, granted := w.meter.Turn(v.admission, done+work); granted {
			w.mail(v, pool)
		} else {
			w.wait(v, done+work)
		}
	})
}

func (w *world) mail(v *visitor, pool Pool) {
	if !v.mailed.IsZero() {
		return
	}
	v.mailed, v.admission.Pool = w.now, pool
	if v.isBot && v.mailbox == sameMailbox {
		w.sameVictim = 1
	} else if v.isBot {
		w.victims = append(w.victims, w.now)
	} else if v.confirmsAfter > 0 {
		w.after(v.confirmsAfter, func() { w.meter.Credit(v.admission, v.requested) })
	}
}

// release does what the service's maintenance task does.
func (w *world) release() {
	for len(w.placed) > 0 && w.placed[0].admission.Place <= w.meter.Rush.Served {
		if w.meter.Rush.IsServed(w.placed[0].admission.Place) {
			w.mail(w.placed[0], Launch)
		}
		w.placed = w.placed[1:]
	}
	for i := len(w.held) - 1; i >= 0 && w.meter.SampleRoom() > 0; i-- {
		if v := w.held[i]; w.now.Sub(v.requested) >= SampleAfter {
			if v.mailed.IsZero() {
				w.meter.SpendSample()
				w.mail(v, Sample)
			}
			w.held = slices.Delete(w.held, i, i+1)
		}
	}
}

// run stores and loads the meter every ten minutes, as a restart would.
func (w *world) run(span time.Duration) {
	for tick := time.Second; tick <= span; tick += time.Second {
		for len(w.events) > 0 && !w.events[0].at.After(noon.Add(tick)) {
			next := heap.Pop(&w.events).(event)
			w.now = next.at
			w.meter.Advance(perHour, w.now)
			next.do()
		}
		if tick%(10*time.Minute) == 0 {
			stored, _ := json.Marshal(w.meter)
			w.largest, w.meter = max(w.largest, len(stored)), Meter{}
			_ = json.Unmarshal(stored, &w.meter)
		}
		w.now = noon.Add(tick)
		w.meter.Advance(perHour, w.now)
		w.release()
	}
}

// waits are the readers', shortest first. One who was never mailed counts as a day.
func (w *world) waits() (waits []time.Duration) {
	for _, v := range w.readers {
		if v.mailed.IsZero() {
			waits = append(waits, day)
		} else {
			waits = append(waits, v.mailed.Sub(v.arrived).Round(time.Second))
		}
	}
	slices.Sort(waits)
	return waits
}

func (w *world) busiestHour() (most int) {
	first := 0
	for last, at := range w.victims {
		for at.Sub(w.victims[first]) > time.Hour {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

type event struct {
	at time.Time
	do func()
}

// events is a heap, earliest first.
type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at.Before(e[j].at) }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)        { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
