// Package consent holds the rules for subscriptions: what a signup, a
// confirmation and an opt-out may change, and which of them wins. It does no
// I/O and reads no clock.
package consent

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/field"
)

// Subscriber is one address, with all that it has agreed to or left.
type Subscriber struct {
	ID        uuid.UUID
	Address   address.Address
	FirstName string
	// Fields come from a confirmation or an import. Lists that have a field with the same key share its value.
	Fields field.Values
	// Locale is the language of the latest confirmation.
	Locale string
	// Unsubscribed is the global opt-out.
	Unsubscribed bool
	// Suppressed is empty unless the address must get no mail.
	Suppressed          Suppression
	SuppressionLiftedAt time.Time
	// SuppressedAt is when the latest bounce or complaint happened, if that is known.
	SuppressedAt time.Time
	// SuppressionEntry is the suppression's ID on the provider's own list, if it has been seen there.
	SuppressionEntry string
	// LedgerLength is the number of its consent events.
	LedgerLength int
	// LeftAllPosition is to the latest global opt-out what Position is to a subscription's status.
	LeftAllPosition int
	CreatedAt       time.Time

	Subscriptions []*Subscription
}

// Status is the state of a subscription. Confirmed and Unsubscribed always
// equal a replay of the ledger.
type Status string

// The statuses.
const (
	Pending      Status = "pending"
	Confirmed    Status = "confirmed"
	Unsubscribed Status = "unsubscribed"
)

// The bases of consent: given here, or elsewhere.
const (
	DoubleOptIn = "double_opt_in"
	CarriedOver = "imported"
)

// Subscription is the state of one subscriber on one list.
type Subscription struct {
	SubscriberID uuid.UUID
	List         string
	Status       Status
	Basis        string
	// PolicyVersion is that of the latest confirmation. It is empty after an import.
	PolicyVersion string
	// Source is that of the latest confirmation or import. Until there is one, it is that of the latest signup.
	Source string
	// Evidence is what an import's file said. It is personal, and so not in the ledger.
	Evidence string
	// ConfirmedAt and OptedOutAt are the latest of each.
	ConfirmedAt time.Time
	OptedOutAt  time.Time
	// OptOutUndated says that OptedOutAt is only the time of an import, whose file gave no date to use.
	OptOutUndated bool
	// OpenSignup is the latest attempt for this list, live or not, until a
	// confirmation or an opt-out answers it.
	OpenSignup uuid.UUID
	// MailedAt is when a mail was last asked for, for the cooldown.
	MailedAt time.Time
	// RemindAt is when to see whether the open signup needs its reminder. It is zero if it gets none, or has had it.
	RemindAt time.Time
	// ImportedAt is when an import added the reader as unconfirmed. Only these pending readers can be invited.
	ImportedAt time.Time
	// Invited says that the operator has invited the reader since their status was last set.
	Invited bool
	// Misdated says that ConfirmedAt or MailedAt came from a clock that was fast. The next confirmation clears it.
	Misdated bool

	// Position is that of the ledger event that last set Status, so a provider can tell when its copy is out of date.
	// It is zero if there is none, or if the first release stored it.
	Position int
	// ImportedOptOut says that the reader left before Assent knew of them, so no provider was ever given this list.
	ImportedOptOut bool
	// NeedsReconfirming says that a provider withholds the list from this imported reader, who may have left it there.
	NeedsReconfirming bool
}

// IsOpen reports whether a signup waits for its answer.
func (s *Subscription) IsOpen() bool { return s.OpenSignup != uuid.Nil }

// StatusAt is when the reader confirmed or left, or else was last asked to confirm. It is zero if an import gave no date.
func (s *Subscription) StatusAt() time.Time {
	switch {
	case s.Status == Confirmed:
		return s.ConfirmedAt
	case s.Status == Pending:
		return s.MailedAt
	case s.OptOutUndated:
		return time.Time{}
	}
	return s.OptedOutAt
}

// noteSignup takes the source of a signup, which anybody can make, only until the list has been answered.
func (s *Subscription) noteSignup(source string) {
	if s.Status == Pending && source != "" {
		s.Source = source
	}
}

// Subscription returns the subscription to a list, or nil.
func (s *Subscriber) Subscription(list string) *Subscription {
	for _, subscription := range s.Subscriptions {
		if subscription.List == list {
			return subscription
		}
	}
	return nil
}

// IsConfirmed reports whether the subscriber has consented to a list and not left it.
func (s *Subscriber) IsConfirmed(list string) bool {
	subscription := s.Subscription(list)
	return subscription != nil && subscription.Status == Confirmed
}

func (s *Subscriber) ensureSubscription(list string) *Subscription {
	subscription := s.Subscription(list)
	if subscription == nil {
		subscription = &Subscription{SubscriberID: s.ID, List: list, Status: Pending}
		s.Subscriptions = append(s.Subscriptions, subscription)
	}
	return subscription
}

// Clone returns a copy that shares nothing with s.
func (s *Subscriber) Clone() *Subscriber {
	clone := *s
	clone.Subscriptions = make([]*Subscription, len(s.Subscriptions))
	for i, subscription := range s.Subscriptions {
		clone.Subscriptions[i] = new(*subscription)
	}
	return &clone
}

// IsOnlyPending reports whether the subscription to a list is pending, or all are if list is empty. Retention may delete those.
func (s *Subscriber) IsOnlyPending(list string) bool {
	if list != "" {
		held := s.Subscription(list)
		return held != nil && held.Status == Pending
	}
	return len(s.Subscriptions) > 0 && !slices.ContainsFunc(s.Subscriptions, func(sub *Subscription) bool { return sub.Status != Pending })
}

// Forget drops the subscriptions that were never confirmed and have no signup
// that is still kept, unless they were imported after the cutoff. It returns them,
// and whether nothing is left worth keeping.
func (s *Subscriber) Forget(isKept func(signup uuid.UUID) bool, cutoff time.Time) (dropped []*Subscription, whole bool) {
	s.Subscriptions = slices.DeleteFunc(s.Subscriptions, func(sub *Subscription) bool {
		if sub.IsOpen() && !isKept(sub.OpenSignup) {
			sub.OpenSignup = uuid.Nil
		}
		unwanted := sub.Status == Pending && !sub.IsOpen() && !sub.ImportedAt.After(cutoff)
		if unwanted {
			dropped = append(dropped, sub)
		}
		return unwanted
	})
	return dropped, len(s.Subscriptions) == 0 && s.LedgerLength == 0 && s.Suppressed == ""
}
