package contact

import (
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// ReadableAt is when reads show what was written until some time. A backup does not know of the last writes.
func ReadableAt(writtenUntil time.Time) time.Time { return writtenUntil.Add(readLag) }

// Restored records that the subscriber was read from a backup. Whatever was
// pending then may have been written since, and undone by the reader, so opt-ins
// and lifts count as tried long ago, and every opt-out is pending again.
//
// An opt-in can only have been tried on a contact, so this is called again once
// a listing has found those that were made since. No sync may run in between.
func (t Targets) Restored(s *Subscriber, now time.Time) {
	if !IsManaged(s.Subscriber) {
		return
	}
	s.rewriteOptOuts()
	c, confirmed := &s.Contact, t.with(s, consent.Confirmed)
	if c.FlagKnown && len(confirmed) > 0 {
		c.FlagKnown, c.CheckAt = false, now
	}
	for _, p := range confirmed {
		switch {
		case p.isAt(Approved):
			p.setStage(Unlisted)
		case p.isAt(HasNotLeft):
			p.setStage(Listed)
		case p.IsImported(): // If an import counted as tried, all of it would be withdrawn.
		case p.topicPending() && c.ID != "" && !p.overdue(now):
			p.State.TriedAt = longAgo(now)
		}
	}
}
