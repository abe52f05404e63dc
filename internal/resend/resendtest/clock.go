package resendtest

import (
	"slices"
	"sort"
	"time"
)

// appointment is something that happens later, with the fake locked.
type appointment struct {
	at   time.Time
	keep func()
}

// Advance moves the fake's clock ahead of Options.Now, and does what falls due.
func (f *Fake) Advance(d time.Duration) {
	f.locked(func() {
		f.skew += d
		f.keepAppointments()
	})
}

func (f *Fake) now() time.Time {
	if f.replaying != nil {
		return *f.replaying
	}
	return f.options.Now().Add(f.skew)
}

func (f *Fake) after(d time.Duration, keep func()) {
	if d <= 0 {
		keep()
		return
	}
	at := f.now().Add(d)
	place := sort.Search(len(f.agenda), func(i int) bool { return f.agenda[i].at.After(at) })
	f.agenda = slices.Insert(f.agenda, place, appointment{at, keep})
	// On a clock that runs by itself, nobody need call the fake for it to happen.
	time.AfterFunc(d, func() {
		if f.open.Err() == nil {
			f.Advance(0)
		}
	})
}

// keepAppointments dates each one when it was due, however far the clock has jumped.
func (f *Fake) keepAppointments() {
	for len(f.agenda) > 0 && !f.agenda[0].at.After(f.now()) {
		next := f.agenda[0]
		f.agenda, f.replaying = f.agenda[1:], &next.at
		next.keep()
		f.replaying = nil
	}
}

// restTime is how Postgres prints a time, which is not RFC 3339.
func restTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.999999-07") }

func eventTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func offsetTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }
