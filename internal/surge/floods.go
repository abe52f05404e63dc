package surge

import (
	"slices"
	"time"
)

const (
	// floodMargin covers a flood's first requests, which were mailed at once because there was still room.
	floodMargin = time.Hour
	// rememberedFloods bounds the meter's size. Past it, the two oldest count as one long flood.
	rememberedFloods = 8
)

// flood is a time in which requests found no room, in seconds since 1970.
type flood struct {
	From  int64 `json:"from"`
	Until int64 `json:"until"`
}

func (f flood) covers(at time.Time) bool {
	return !at.Before(time.Unix(f.From, 0).Add(-floodMargin)) && !at.After(time.Unix(f.Until, 0).Add(floodMargin))
}

// NoteFlood records that a request has found no room in the open pool, or in its network's share.
func (m *Meter) NoteFlood() {
	now := m.now.Unix()
	if last := len(m.Floods) - 1; last >= 0 && m.Floods[last].covers(m.now) {
		m.Floods[last].Until = max(m.Floods[last].Until, now)
		return
	}
	m.Floods = append(m.Floods, flood{now, now})
	if len(m.Floods) > rememberedFloods {
		m.Floods[1].From = m.Floods[0].From
		m.Floods = m.Floods[1:]
	}
}

// WasFlooded reports whether a request made at this time may have been part of a flood.
func (m *Meter) WasFlooded(at time.Time) bool {
	return slices.ContainsFunc(m.Floods, func(f flood) bool { return f.covers(at) })
}
