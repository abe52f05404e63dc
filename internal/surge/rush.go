package surge

import (
	"bytes"
	"time"

	"github.com/google/uuid"
)

// rushShare makes it a rush when requests come at over twice the allowance's pace: ten a minute by default.
var rushShare = share{size: 10.0 / 300, refill: 2, least: 1}

const (
	// rushLead includes the requests that came before the rush was noticed.
	rushLead = time.Minute
	// rushGap is the lull that ends a rush.
	rushGap = 5 * time.Minute
)

// Rush is the latest burst of requests, which may be a launch or a flood. Its held requests take
// numbered places, and are served in that order as the rush's own mail is confirmed. Confirmations
// from before or after it serve nobody, and it serves nobody who was held before it.
type Rush struct {
	// From and Until are in seconds since 1970.
	From  int64 `json:"from,omitempty"`
	Until int64 `json:"until,omitempty"`
	// The rush's places are those above Before, up to Taken. Mail may go up to Served, which can be
	// ahead of Taken, and has been released up to Released. No number is used twice.
	Before   int64 `json:"before,omitempty"`
	Taken    int64 `json:"taken,omitempty"`
	Served   int64 `json:"served,omitempty"`
	Released int64 `json:"released,omitempty"`
	// FirstID sorts before the mail job of every place.
	FirstID uuid.UUID `json:"first_id,omitzero"`
}

// countArrival starts or prolongs a rush if requests are coming fast.
func (m *Meter) countArrival() {
	size := m.size(rushShare)
	m.Arrivals = min(m.Arrivals+1, size)
	if m.Arrivals < size {
		return
	}
	if !m.Rush.isOn(m.now) {
		m.Rush = m.Rush.next(m.now.Add(-rushLead))
	}
	m.Rush.Until = m.now.Unix()
}

func (r *Rush) next(from time.Time) Rush {
	return Rush{From: from.Unix(), Before: r.Taken, Taken: r.Taken, Served: r.Taken, Released: r.Taken}
}

func (r *Rush) isOn(now time.Time) bool { return now.Sub(time.Unix(r.Until, 0)) <= rushGap }

func (r *Rush) covers(requestedAt time.Time) bool {
	return r.From <= requestedAt.Unix() && requestedAt.Unix() <= r.Until
}

func (r *Rush) hasPlace(place int64) bool { return place > r.Before }

func (r *Rush) hasSurplus(now time.Time) bool { return r.isOn(now) && r.Served > r.Taken }

func (r *Rush) takePlace(id uuid.UUID) int64 {
	if r.FirstID == uuid.Nil || bytes.Compare(id[:], r.FirstID[:]) < 0 {
		r.FirstID = id
	}
	r.Taken++
	return r.Taken
}

// serve limits how far Served gets ahead of Taken, because a flood that joins the rush would spend that surplus.
func (r *Rush) serve(places, mostAhead int) {
	r.Served = min(r.Served+int64(places), r.Taken+int64(max(mostAhead, creditPerConfirmation)))
}

// IsServed reports whether the mail of a place may go.
func (r *Rush) IsServed(place int64) bool { return r.hasPlace(place) && place <= r.Served }

// LastServed is the highest place that is both taken and served. Mail waits to be released while it is above Released.
func (r *Rush) LastServed() int64 { return min(r.Served, r.Taken) }
