// Package resend keeps Resend in step with the ledger. [Contacts] queues the work inside transactions, and [Syncer]
// makes the requests that package contact calls for. [Webhook] takes Resend's events, the syncer fetches the lost ones
// from Resend's log of them, and a [Reconciliation] finds whatever both missed.
package resend

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// provider is the name that the states are stored under.
const provider = "resend"

// Store is the part of the database that this package uses.
type Store interface {
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition, limit int) ([]*consent.Event, error)
	SyncStates(ctx context.Context, provider string, ids []uuid.UUID) (map[uuid.UUID]string, error)
	Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error)
	Job(ctx context.Context, id uuid.UUID) (*store.Job, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	Requeue(ctx context.Context, kind store.JobKind, now time.Time) error
}

// Contacts is the sync.Provider for Resend. It needs no API key, so without one its jobs wait and nothing is lost.
type Contacts struct {
	Store   Store
	Keys    *secret.Keys
	Commits *txn.Runner
	Observe func(funnel.Count)
	// Subscribers takes the bounces and complaints.
	Subscribers *optin.Subscribers

	targets atomic.Pointer[contact.Targets]
}

// Follow takes the targets from a snapshot of the lists. It needs no API key, so that pending changes wait in the
// outbox and are not lost.
func (c *Contacts) Follow(current *lists.Snapshot) {
	targets := TargetsOf(current)
	c.targets.Store(&targets)
}

// Targets are the lists that are kept in step now.
func (c *Contacts) Targets() contact.Targets { return *c.targets.Load() }

// TargetsOf returns the lists that have a topic or a segment.
func TargetsOf(current *lists.Snapshot) (targets contact.Targets) {
	for _, list := range current.Synced {
		if list.SyncsToResend() {
			targets = append(targets, contact.Target{
				List: list.Key, Topic: list.ResendTopicID, Segment: list.ResendSegmentID, Fields: lists.FieldKeys(list),
			})
		}
	}
	return targets
}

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
	if len(c.Targets()) == 0 || !s.Changed() {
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

// readManaged returns the subscriber behind each listed contact, or nil where the ledger says nothing of the address.
// Contacts of one person share one value.
func (c *Contacts) readManaged(ctx context.Context, listed []resend.Contact) ([]*contact.Subscriber, error) {
	keys := make([]string, len(listed))
	for i, seen := range listed {
		of, _ := address.Parse(seen.Email) // An address that we would refuse is nobody we know.
		keys[i] = of.Key
	}
	found, err := c.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	read, err := c.read(ctx, slices.Collect(maps.Values(found))...)
	managed := make([]*contact.Subscriber, len(listed))
	for _, s := range read {
		for i, key := range keys {
			if key == s.Address.Key && contact.IsManaged(s.Subscriber) {
				managed[i] = s
			}
		}
	}
	return managed, err
}

// WrittenLists returns the lists on which Resend has the subscriber's present status.
func (c *Contacts) WrittenLists(ctx context.Context, subscriber *consent.Subscriber) (written []string, err error) {
	targets := c.Targets()
	if len(targets) == 0 {
		return nil, nil
	}
	read, err := c.read(ctx, subscriber.Clone())
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		if targets.IsWritten(read[0], target.List) {
			written = append(written, target.List)
		}
	}
	return written, nil
}
