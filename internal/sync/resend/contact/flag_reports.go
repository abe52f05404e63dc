package contact

import (
	"slices"
	"time"
)

// When a reader who left everything confirms again, we write to their contact several times before we clear its flag.
// The event of each write shows the flag as set, and must not count as a new opt-out. A real one changes the flag from
// clear to set. So we keep the reports sorted by date, as they arrive in any order, and look for that change.

// keptFlagReports is more than a global opt-out and its lift bring about.
const keptFlagReports = 24

// FlagReport says how a contact's flag was at some time. With no ContactID, it is about all the subscriber's contacts.
type FlagReport struct {
	ContactID string    `json:"id,omitzero"`
	At        time.Time `json:"at"`
	Set       bool      `json:"set,omitzero"`
}

// noteFlag makes a new slice, since copies of the state share the old one.
func (c *State) noteFlag(report FlagReport) {
	// At equal times a set flag goes first, as our last write before a lift does.
	i := slices.IndexFunc(c.FlagReports, func(r FlagReport) bool {
		return r.At.After(report.At) || r.At.Equal(report.At) && report.Set
	})
	if i < 0 {
		i = len(c.FlagReports)
	}
	reports := slices.Insert(slices.Clone(c.FlagReports), i, report)
	c.FlagReports = reports[max(len(reports)-keptFlagReports, 0):]
}

// lastFlagged is when a contact's flag last went from clear to set, or zero.
func (c *State) lastFlagged(contactID string) (at time.Time) {
	wasClear := false
	for _, report := range c.FlagReports {
		if report.ContactID != "" && report.ContactID != contactID {
			continue
		}
		if report.Set && wasClear {
			at = report.At
		}
		wasClear = !report.Set
	}
	return at
}
