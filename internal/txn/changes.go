package txn

import (
	"bytes"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// Changes is what a transaction's commands did, as the hooks see it.
// A hook may take items out of its lists, which hides them from later hooks and changes nothing that is stored.
type Changes struct {
	// Tx covers the scopes of all the commands.
	Tx *Tx

	// Attempts are those that are new, or whose status or delivery has changed, oldest first.
	Attempts []AttemptChange
	// Subscribers are all that were loaded or added.
	Subscribers []SubscriberChange
	Ledger      []consent.Event
	Events      []store.Event
	// NewMail is the mail of the attempts that were added.
	NewMail []*Mail
	// Refused are the SQL requests that have just been refused.
	Refused []*store.Request
	// KeptSuppressions are the bounces and complaints that have just come for erased addresses.
	KeptSuppressions []consent.KeptSuppression
	// KeptOptOuts are the fingerprints of addresses that have just opted out, and are not stored.
	KeptOptOuts []string
	Counts      []funnel.Count

	ErasedAddresses []address.Address
	ErasedUsers     []string
	// Kept is what the erasure was asked to leave.
	Kept store.Keep

	afterCommit []func()
}

// AttemptChange is an attempt as it is now, and as it was loaded.
type AttemptChange struct {
	*attempt.Attempt
	IsNew bool
	// Before is pending and queued for a new attempt.
	Before AttemptState
}

// AttemptState is the part of an attempt whose changes the hooks follow.
type AttemptState struct {
	Status   attempt.Status
	Delivery attempt.Delivery
	// Accepted is true once the provider is known to have taken the mail.
	Accepted bool
}

// StateOf returns an attempt's present state.
func StateOf(a *attempt.Attempt) AttemptState {
	return AttemptState{a.Status, a.Mail.Delivery, a.Mail.Delivery == attempt.Sent || a.Mail.Reported}
}

// SubscriberChange is a subscriber as it is now, and what happened to it.
type SubscriberChange struct {
	*consent.Subscriber
	// WasConfirmed are the lists that were confirmed when it was loaded.
	WasConfirmed           []string
	WasSuppressed          bool
	ConsentChanged, Erased bool
}

// AfterCommit calls a function once the transaction is durable, and never if it rolls back.
func (c *Changes) AfterCommit(call func()) { c.afterCommit = append(c.afterCommit, call) }

// Publish appends to the event feed.
func (c *Changes) Publish(kind store.ChangeType, subject uuid.UUID, list string) {
	change := store.Change{ID: store.NewID(), Type: kind, SubjectID: subject, List: list, OccurredAt: c.Tx.Now}
	c.Tx.set.Feed = append(c.Tx.set.Feed, change)
}

// AddStats adds to the stored statistics.
func (c *Changes) AddStats(rows []store.Stat) { c.Tx.set.Stats = append(c.Tx.set.Stats, rows...) }

// AddUserAddress stores that a user has verified an address.
func (c *Changes) AddUserAddress(verified store.UserAddress) {
	c.Tx.set.UserAddresses = append(c.Tx.set.UserAddresses, verified)
}

// snapshot is the records as they were loaded, as far as the hooks follow them.
type snapshot struct {
	attempts   map[uuid.UUID]AttemptState
	confirmed  map[*consent.Subscriber][]string
	suppressed map[*consent.Subscriber]bool
}

func takeSnapshot(loaded *store.State) snapshot {
	s := snapshot{
		attempts:  make(map[uuid.UUID]AttemptState, len(loaded.Attempts)),
		confirmed: map[*consent.Subscriber][]string{}, suppressed: map[*consent.Subscriber]bool{},
	}
	for id, a := range loaded.Attempts {
		s.attempts[id] = StateOf(a)
	}
	for _, subscriber := range loaded.Subscribers {
		if subscriber.Suppressed != "" {
			s.suppressed[subscriber] = true
		}
		for _, subscription := range subscriber.Subscriptions {
			if subscription.Status == consent.Confirmed {
				s.confirmed[subscriber] = append(s.confirmed[subscriber], subscription.List)
			}
		}
	}
	return s
}

func (s snapshot) compare(tx *Tx) *Changes {
	set := tx.set
	c := &Changes{
		Tx: tx, NewMail: set.newMail, KeptSuppressions: set.newlyKept, Counts: set.counts, Kept: set.kept,
		Refused: set.refused, Ledger: slices.Clone(set.Ledger), Events: slices.Clone(set.Events),
		ErasedAddresses: slices.Clone(set.Erase.Addresses), ErasedUsers: slices.Clone(set.Erase.Users),
		KeptOptOuts: set.keptOptOuts,
	}
	for id, a := range set.Attempts {
		before, loaded := s.attempts[id]
		if !loaded {
			before = AttemptState{Status: attempt.Pending, Delivery: attempt.Queued}
		}
		if !loaded || before != StateOf(a) {
			c.Attempts = append(c.Attempts, AttemptChange{a, !loaded, before})
		}
	}
	slices.SortFunc(c.Attempts, func(a, b AttemptChange) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	for _, subscriber := range set.Subscribers {
		erased := slices.Contains(set.Erase.Subscribers, subscriber.ID)
		change := SubscriberChange{subscriber, s.confirmed[subscriber], s.suppressed[subscriber], set.consentChanged[subscriber], erased}
		c.Subscribers = append(c.Subscribers, change)
	}
	return c
}
