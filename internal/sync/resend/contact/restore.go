package contact

import (
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// SourceRestore is what the ledger names as the source of an opt-out that a log brought back.
const SourceRestore = "restore:log"

// ReadableAt is when reads show what was written until some time. A backup does not know of the last writes.
func ReadableAt(writtenUntil time.Time) time.Time { return writtenUntil.Add(quietTime) }

// Restored takes note that the subscriber was read from a backup. Whatever was
// owed then may have been written since, and undone by the reader, so opt-ins
// and lifts count as tried long ago, and every opt-out is owed again.
//
// An opt-in can only have been tried on a contact, so this is called again once
// a listing has found those that were made since. No sync may run in between.
func (t Targets) Restored(s *consent.Subscriber, now time.Time) {
	if !IsManaged(s) {
		return
	}
	oweOptOuts(s)
	c, confirmed := &s.Contact, t.with(s, consent.Confirmed)
	if c.FlagKnown && len(confirmed) > 0 {
		c.FlagKnown, c.CheckAt = false, now
	}
	for _, p := range confirmed {
		switch {
		case p.isAt(consent.Vouched):
			p.setStage(consent.Unlisted)
		case p.isAt(consent.Clear):
			p.setStage(consent.Listed)
		case p.carriedOver(): // a backlog that counted as tried would be withdrawn whole
		case p.topicOwed() && c.ID != "" && !overdue(now)(p):
			p.Sync.TriedAt = now.Add(-2 * retryInDoubtTime)
		}
	}
}

// WithdrawAgain applies an opt-out that a backup may lack, of one list or of all.
// Its time is by the ledger's own clock, so any later confirmation stands.
func WithdrawAgain(s *consent.Subscriber, ledger []*consent.Event, list, source string, at time.Time, optOut OptOut) {
	for _, event := range ledger {
		if event.Action == consent.OptOut && event.List == list && !event.OccurredAt.Before(at) {
			return
		}
	}
	var older []string
	confirmedSince := false
	for _, held := range s.Subscriptions {
		switch {
		case list != "" && held.List != list:
		case held.Basis == consent.DoubleOptIn && held.ConfirmedAfter(at):
			confirmedSince = true
		case held.Status == consent.Confirmed || !held.MailedAfter(at):
			older = append(older, held.List)
		}
	}
	if !confirmedSince {
		older = []string{list}
	}
	for _, each := range older {
		optOut(each, source)
	}
}
