package contact

import (
	"slices"
	"time"
)

// Every event of a contact shows its flag, so our own writes ahead of a lift report a set flag too, after the
// confirmation. But the reader can only set a flag that is clear. So the reports are kept in the order of their
// dates, and one of a set flag that follows one of a clear flag is an opt-out, in whatever order the two arrive.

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
