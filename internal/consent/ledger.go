package consent

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// Action is what a consent event did.
type Action string

// The actions.
const (
	OptIn  Action = "opt_in"
	OptOut Action = "opt_out"
	// Imported carries over consent that was given elsewhere.
	Imported Action = "imported"
)

// Event is a line of the ledger. It holds no personal data, so that an erasure
// need not rewrite it.
type Event struct {
	// ID is given by whoever stores the event.
	ID           uuid.UUID
	SubscriberID uuid.UUID
	// Position counts one subscriber's events from 1, in the order they happened.
	Position int
	Action   Action
	// List is empty in a global opt-out.
	List          string
	Source        string
	FormVersion   string
	PolicyVersion string
	ConsentText   string
	// AttemptID is the attempt that an opt-in consumed.
	AttemptID uuid.UUID
	// ClaimedAt is when an import's file says that it happened.
	ClaimedAt  time.Time
	OccurredAt time.Time
}

// Confirm gives consent to the lists that a consumed attempt names, and to no
// other. It gives none to a list that has been answered since, and returns the
// other signups that were waiting for one of the lists.
func (s *Subscriber) Confirm(signup *attempt.Attempt, now time.Time) (events []Event, superseded []uuid.UUID) {
	lists := s.Confirmable(signup)
	if len(lists) == 0 {
		return nil, nil
	}
	wasEverConfirmed := func(sub *Subscription) bool { return !sub.ConfirmedAt.IsZero() }
	if !slices.ContainsFunc(s.Subscriptions, wasEverConfirmed) {
		s.Address = signup.Address // This is the first spelling that is known to reach the reader.
	}
	if signup.FirstName != "" {
		s.FirstName = signup.FirstName
	}
	s.Fields = signup.Fields.Or(s.Fields)
	s.Locale, s.Unsubscribed = signup.Locale, false

	events = make([]Event, len(lists))
	for i, wording := range lists {
		subscription := s.ensureSubscription(wording.List)
		if subscription.IsOpen() && subscription.OpenSignup != signup.ID {
			superseded = append(superseded, subscription.OpenSignup)
		}
		subscription.Basis, subscription.ConfirmedAt, subscription.Misdated = DoubleOptIn, now, false
		subscription.PolicyVersion, subscription.Source = wording.PolicyVersion, signup.Source
		s.setStatus(subscription, Confirmed)
		subscription.OpenSignup = uuid.Nil
		events[i] = s.append(Event{
			Action: OptIn, List: wording.List, Source: signup.Source, AttemptID: signup.ID, OccurredAt: now,
			FormVersion: wording.FormVersion, PolicyVersion: wording.PolicyVersion, ConsentText: wording.ConsentText,
		})
	}
	return events, superseded
}

// OptOut withdraws consent to one list, or to all when list is empty. It
// returns the signups that must be cancelled, so that no older link can undo
// it. A repeat that has nothing to withdraw adds no event.
func (s *Subscriber) OptOut(list, source string, now time.Time) (events []Event, cancelled []uuid.UUID) {
	covered, changed := s.Subscriptions, false
	if list == "" {
		changed, s.Unsubscribed = !s.Unsubscribed, true
	} else {
		covered = []*Subscription{s.ensureSubscription(list)}
	}
	for _, subscription := range covered {
		if subscription.IsOpen() {
			cancelled = append(cancelled, subscription.OpenSignup)
		} else if subscription.Status == Unsubscribed {
			continue
		}
		changed, subscription.OptedOutAt, subscription.OptOutUndated = true, now, false
		// Older links are recognised by this time, so it must follow theirs even if the clock has been set back.
		if subscription.MailedAt.After(now) {
			subscription.OptedOutAt = subscription.MailedAt
		}
		s.setStatus(subscription, Unsubscribed)
		subscription.OpenSignup = uuid.Nil
	}
	if changed {
		events = append(events, s.append(Event{Action: OptOut, List: list, Source: source, OccurredAt: now}))
		if list == "" {
			s.LeftAllPosition = s.LedgerLength
		}
	}
	return events, cancelled
}

// setStatus must be followed by the event that records the change.
func (s *Subscriber) setStatus(subscription *Subscription, status Status) {
	subscription.Status, subscription.Position = status, s.LedgerLength+1
	subscription.ImportedOptOut, subscription.NeedsReconfirming = false, false
	subscription.RemindAt, subscription.ImportedAt, subscription.Invited = time.Time{}, time.Time{}, false
}

func (s *Subscriber) append(event Event) Event {
	s.LedgerLength++
	event.SubscriberID, event.Position = s.ID, s.LedgerLength
	return event
}
