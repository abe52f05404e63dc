package consent

import (
	"slices"
	"time"

	"github.com/google/uuid"
)

// SourceImport is the source of an opt-out that a file showed.
const SourceImport = "import:file"

// Import is what the rules must know beside a person's claims.
type Import struct {
	// Source is where the operator says that the file's readers agreed.
	Source string
	// FirstRun is when these opt-outs were first imported. None of them is younger,
	// so a second run cannot undo what a reader or the operator has done since.
	FirstRun time.Time
	// Barred is for someone who was erased here, or who once left every list. Coming
	// back by themselves gives only the lists that they ask for.
	Barred bool
	Now    time.Time
}

// Outcome is what became of a claim.
type Outcome int

// The outcomes.
const (
	Unchanged Outcome = iota
	// Taken: the subscriber now is as the claim says.
	Taken
	// KeptOut: an opt-out, a suppression or an erasure stands against it here, or another row does.
	KeptOut
	// Outdated: it would stop mail, but the reader has confirmed here since.
	Outdated
)

// Imports is what an import did to a subscriber.
type Imports struct {
	// Outcomes has one for each claim.
	Outcomes []Outcome
	Events   []Event
	// Cancelled are the signups that an opt-out has ended.
	Cancelled []uuid.UUID
}

// Import applies all that some files say of the subscriber. What stops mail comes first, whatever the claims' order.
func (s *Subscriber) Import(claims []Claim, in Import) Imports {
	im := importing{s, in, Imports{Outcomes: make([]Outcome, len(claims))}}
	isNew := s.LedgerLength == 0 && len(s.Subscriptions) == 0 && s.Suppressed == ""
	hadNoLedger := s.LedgerLength == 0
	im.Barred = in.Barred || s.Suppressed != "" || s.Unsubscribed
	for _, step := range []func(*Claim, []Claim) Outcome{im.leaveList, im.leaveAll, im.suppress, im.carryOver, im.leavePending} {
		for i := range claims {
			if outcome := step(&claims[i], claims); outcome != Unchanged && im.Outcomes[i] != Taken {
				im.Outcomes[i] = outcome
			}
		}
	}
	for _, held := range s.Subscriptions {
		if hadNoLedger && held.Status == Unsubscribed && !s.Unsubscribed {
			held.ImportedOptOut = true
		}
	}
	for i, c := range claims {
		if s.FirstName == "" && (isNew || im.Outcomes[i] == Taken && c.Status == Confirmed) {
			s.FirstName = c.FirstName
		}
		if isNew && !c.CreatedAt.IsZero() {
			s.CreatedAt = im.notAfterNow(c.CreatedAt)
		}
	}
	return im.Imports
}

type importing struct {
	*Subscriber
	Import
	Imports
}

func (im *importing) notAfterNow(t time.Time) time.Time {
	if t.After(im.Now) {
		return im.Now
	}
	return t
}

func (im *importing) carryOver(c *Claim, all []Claim) Outcome {
	switch {
	case c.Status != Confirmed || im.IsConfirmed(c.List):
		return Unchanged
	case im.keepsOut(c, all) || im.Unsubscribed:
		return KeptOut
	}
	held := im.ensureSubscription(c.List)
	// An open signup stays so: its link can still make this a double opt-in, and an opt-out must still find it.
	im.setStatus(held, Confirmed)
	held.Basis, held.Evidence, held.ConfirmedAt, held.OptedOutAt = CarriedOver, c.Evidence, im.notAfterNow(c.ConfirmedAt), im.notAfterNow(c.OptedOutAt)
	im.Events = append(im.Events, im.append(Event{Action: Imported, List: c.List, Source: im.Source, ClaimedAt: c.ConfirmedAt, OccurredAt: im.Now}))
	return Taken
}

func (im *importing) leavePending(c *Claim, all []Claim) Outcome {
	switch held := im.Subscription(c.List); {
	case c.Status != Pending || held != nil && held.Status != Unsubscribed:
		return Unchanged
	case im.keepsOut(c, all):
		return KeptOut
	}
	im.ensureSubscription(c.List)
	return Taken
}

// keepsOut lets a row stand beside a suppression or a global opt-out that it
// shows itself, as one of Assent's own export does.
func (im *importing) keepsOut(c *Claim, all []Claim) bool {
	held := im.Subscription(c.List)
	return im.Barred || c.Contradicted || held != nil && held.Status == Unsubscribed ||
		slices.ContainsFunc(all, func(other Claim) bool {
			return other.LeftAll && !c.LeftAll || other.Suppressed != "" && c.Suppressed == ""
		})
}
