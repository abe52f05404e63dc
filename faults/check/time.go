package check

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// Clients, servers and the database all read one machine's clock, so their times can be compared, unless Evidence has WrongTimes.

// span includes both ends.
type span struct{ from, to time.Time }

func (s span) holds(t time.Time) bool {
	// The databases keep microseconds, and Resend milliseconds.
	return !t.Before(s.from.Add(-time.Millisecond)) && !t.After(s.to)
}

func spanOf(op *history.Op) span { return span{op.Sent(), op.Last().Ended} }

// calmsOf returns the times in which no fault could hold anything up.
func calmsOf(h *history.History) (calms []span) {
	from := h.Began
	for _, fault := range slices.SortedFunc(slices.Values(h.Faults), func(a, b history.Fault) int { return a.From.Compare(b.From) }) {
		if fault.Harmless {
			continue
		}
		if fault.From.After(from) {
			calms = append(calms, span{from, fault.From})
		}
		from = later(from, fault.To)
	}
	return append(calms, span{from, h.Ended})
}

// longestCalm is the longest stretch of a span without a fault.
func (j *judge) longestCalm(s span) (longest time.Duration) {
	for _, calm := range j.calms {
		longest = max(longest, earlier(s.to, calm.to).Sub(later(s.from, calm.from)))
	}
	return longest
}

func (j *judge) hadFault(s span) bool {
	return !slices.ContainsFunc(j.calms, func(calm span) bool { return calm.holds(s.from) && calm.holds(s.to) })
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
