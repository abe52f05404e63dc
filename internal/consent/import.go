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
	// KeptOut: an opt-out, a suppression or an erasure here prevents it, or another row does.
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
	// AddedFields says that the subscriber got a field that they lacked.
	AddedFields bool
}

// Import applies all that some files say of the subscriber. What stops mail comes first, whatever the claims' order.
func (s *Subscriber) Import(claims []Claim, in Import) Imports {
	im := importing{s, in, Imports{Outcomes: make([]Outcome, len(claims))}}
	isNew := s.LedgerLength == 0 && len(s.Subscriptions) == 0 && s.Suppressed == ""
	hadNoLedger := s.LedgerLength == 0
	im.Barred = in.Barred || s.Suppressed != "" || s.Unsubscribed
	steps := []func(*Claim, []Claim) Outcome{im.leaveList, im.leaveAll, im.suppress, im.carryOver, im.addPending}
	for _, step := range steps {
		for i := range claims {
			outcome := step(&claims[i], claims)
			if outcome != Unchanged && im.Outcomes[i] != Taken {
				im.Outcomes[i] = outcome
			}
		}
	}
	for _, sub := range s.Subscriptions {
		if hadNoLedger && sub.Status == Unsubscribed && !s.Unsubscribed {
			sub.ImportedOptOut = true
		}
	}
	for i, c := range claims {
		if s.FirstName == "" && (isNew || im.Outcomes[i] == Taken && c.Status == Confirmed) {
			s.FirstName = c.FirstName
		}
		im.AddedFields = s.addFields(&c, im.Outcomes[i], isNew) || im.AddedFields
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
	sub := im.ensureSubscription(c.List)
	// An open signup stays so: its link can still make this a double opt-in, and an opt-out must still find it.
	im.setStatus(sub, Confirmed)
	sub.Basis, sub.Evidence, sub.Source = CarriedOver, c.Evidence, SourceImport
	sub.ConfirmedAt, sub.OptedOutAt = im.notAfterNow(c.ConfirmedAt), im.notAfterNow(c.OptedOutAt)
	event := Event{Action: Imported, List: c.List, Source: im.Source, ClaimedAt: c.ConfirmedAt, OccurredAt: im.Now}
	im.Events = append(im.Events, im.append(event))
	return Taken
}

func (im *importing) addPending(c *Claim, all []Claim) Outcome {
	switch sub := im.Subscription(c.List); {
	case c.Status != Pending || sub != nil && sub.Status == Confirmed:
		return Unchanged
	case sub != nil && sub.Status == Pending:
		if sub.ImportedAt.IsZero() && !im.keepsOut(c, all) { // So far there was only a signup.
			sub.ImportedAt = im.Now
		}
		return Unchanged
	case im.keepsOut(c, all):
		return KeptOut
	}
	added := im.ensureSubscription(c.List)
	added.ImportedAt, added.Source = im.Now, SourceImport
	return Taken
}

// keepsOut reports whether a claim must not make the reader mailable. A suppression or global opt-out in
// the same row does not count, because Assent's own export writes such rows.
func (im *importing) keepsOut(c *Claim, all []Claim) bool {
	sub := im.Subscription(c.List)
	return im.Barred || c.Contradicted || sub != nil && sub.Status == Unsubscribed ||
		slices.ContainsFunc(all, func(other Claim) bool {
			return other.LeftAll && !c.LeftAll || other.Suppressed != "" && c.Suppressed == ""
		})
}
