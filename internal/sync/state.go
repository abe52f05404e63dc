package sync

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// provider is the name that the states are stored under.
const provider = "resend"

// open joins a subscriber to the state of their contact. After a change, call save.
func open(tx *txn.Tx, subscriber *consent.Subscriber) *contact.Subscriber {
	return contact.Open(subscriber, tx.SyncState(subscriber, provider), tx.Now)
}

// save stores what the rules have changed, with the opt-outs that they have found at Resend.
func (c *Contacts) save(tx *txn.Tx, s *contact.Subscriber) {
	if len(s.Events) > 0 {
		tx.EndSignups(s.Cancelled, attempt.Cancelled)
		tx.Record(s.Subscriber, s.Events)
	}
	// With no synced list the states are not loaded, so none may be written.
	if len(c.Targets) == 0 || !s.Changed() {
		return
	}
	tx.SetSyncState(s.Subscriber, provider, s.Encode())
	for _, subscription := range s.Subscriptions {
		subscription.NeedsReconfirming = s.IsKeptOut(subscription.List)
	}
}

// read is open outside a transaction. What it returns may be out of date, and is never saved.
func (c *Contacts) read(ctx context.Context, subscribers ...*consent.Subscriber) ([]*contact.Subscriber, error) {
	if len(subscribers) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(subscribers))
	for i, subscriber := range subscribers {
		ids[i] = subscriber.ID
	}
	states, err := c.Store.SyncStates(ctx, provider, ids)
	if err != nil {
		return nil, err
	}
	opened, now := make([]*contact.Subscriber, len(subscribers)), c.Commits.Now()
	for i, subscriber := range subscribers {
		if now.After(consent.EarliestClock) {
			subscriber.CorrectTimes(now)
		}
		opened[i] = contact.Open(subscriber, states[subscriber.ID], now)
	}
	return opened, nil
}

// readByID leaves out those who have been erased.
func (c *Contacts) readByID(ctx context.Context, ids ...uuid.UUID) ([]*contact.Subscriber, error) {
	subscribers, err := c.Store.SubscribersByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	return c.read(ctx, subscribers...)
}

// WrittenLists returns the lists on which Resend has the subscriber's present status.
func (c *Contacts) WrittenLists(ctx context.Context, subscriber *consent.Subscriber) (lists []string, err error) {
	if len(c.Targets) == 0 {
		return nil, nil
	}
	read, err := c.read(ctx, subscriber.Clone())
	if err != nil {
		return nil, err
	}
	for _, target := range c.Targets {
		if c.Targets.IsWritten(read[0], target.List) {
			lists = append(lists, target.List)
		}
	}
	return lists, nil
}

// ApproveImported records the operator's statement that an imported reader has not left a list's topic.
// It reports whether that changes anything.
func (c *Contacts) ApproveImported(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool {
	s := open(tx, subscriber)
	approved := c.Targets.Approve(s, list)
	if approved {
		c.save(tx, s)
	}
	return approved
}

// Restored makes the sync assume that whatever was pending in a backup may have been written since.
func (c *Contacts) Restored(tx *txn.Tx, subscriber *consent.Subscriber) {
	s := open(tx, subscriber)
	c.Targets.Restored(s, tx.Now)
	if s.Changed() {
		c.saveAndQueue(tx, c.Targets, s)
	}
}

// IsUnclear reports whether an imported reader is kept out of a list's topic, since they may have left it.
func (c *Contacts) IsUnclear(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool {
	return subscriber.IsConfirmed(list) && c.Targets.IsUnclear(open(tx, subscriber), list)
}
