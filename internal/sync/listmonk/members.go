// Package listmonk keeps listmonk in step with the ledger. [Members] queues the work inside transactions, and [Syncer]
// makes the requests that package member calls for. listmonk sends no webhooks, so [Syncer.Poll] asks it what has
// changed, and a [Reconciliation] finds whatever that missed.
package listmonk

import (
	"context"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

// provider is the name that the states are stored under.
const provider = "listmonk"

// Store is the part of the database that this package uses.
type Store interface {
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	SyncStates(ctx context.Context, provider string, ids []uuid.UUID) (map[uuid.UUID]string, error)
	ErasuresOf(ctx context.Context, fingerprints []string) ([]*store.Erasure, error)
	Job(ctx context.Context, id uuid.UUID) (*store.Job, error)
	sync.JobLister
}

// Members is the sync.Provider for listmonk. It needs no API key, so without one its jobs wait and nothing is lost.
type Members struct {
	Store   Store
	Keys    *secret.Keys
	Commits *txn.Runner
	Observe func(funnel.Count)
	// Subscribers takes the bounces and complaints.
	Subscribers *optin.Subscribers

	targets atomic.Pointer[member.Targets]
}

var kinds = map[member.Urgency]store.JobKind{
	member.OptOut: store.ListmonkOptOutJob, member.OptIn: store.ListmonkOptInJob, member.Backlog: store.ListmonkImportedJob,
}

// Follow takes the targets from a snapshot of the lists.
func (m *Members) Follow(current *lists.Snapshot) { m.targets.Store(new(TargetsOf(current))) }

// Targets are the lists that are kept in step now.
func (m *Members) Targets() member.Targets { return *m.targets.Load() }

// TargetsOf returns the lists that name a list at listmonk.
func TargetsOf(current *lists.Snapshot) (targets member.Targets) {
	for _, list := range current.Synced {
		if list.ListmonkListID != 0 {
			targets = append(targets, member.Target{List: list.Key, ID: list.ListmonkListID, Fields: lists.FieldKeys(list)})
		}
	}
	return targets
}

// JobIDs returns the ID of an address's sync job, so that a transaction can load it. With no list to sync there is none.
func (m *Members) JobIDs(addressKey string) []uuid.UUID {
	if len(m.Targets()) == 0 {
		return nil
	}
	return []uuid.UUID{syncJobID(m.Keys.Fingerprint(addressKey))}
}

func syncJobID(fingerprint string) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, []byte("listmonk sync "+fingerprint))
}

// Queue implements sync.Provider.
func (m *Members) Queue(tx *txn.Tx, subscriber *consent.Subscriber) {
	if targets := m.Targets(); len(targets) > 0 {
		m.queue(tx, targets, open(tx, subscriber))
	}
}

// Restored implements sync.Provider.
func (m *Members) Restored(tx *txn.Tx, subscriber *consent.Subscriber) {
	if len(m.Targets()) > 0 {
		s := open(tx, subscriber)
		s.Restored()
		save(tx, s)
	}
}

// queue gives the subscriber a job, if anything is pending.
func (m *Members) queue(tx *txn.Tx, targets member.Targets, s *member.Subscriber) {
	urgency := targets.Pending(s)
	if urgency == member.InStep || store.IsTestID(s.ID) {
		return
	}
	id := syncJobID(m.Keys.Fingerprint(s.Address.Key))
	job := tx.SyncJobWithID(s.Subscriber, id)
	switch {
	case job == nil:
		job = store.NewJob(id, kinds[urgency], tx.Now)
		job.SubjectID = s.ID
	case job.Lease == uuid.Nil: // A running job looks at the ledger again before it ends.
		job.Kind = kinds[urgency]
		sync.RunAgainAt(job, tx.Now)
	}
	tx.QueueJob(job)
}

// Status implements sync.Provider.
func (m *Members) Status(ctx context.Context, subscriber *consent.Subscriber) (status sync.Status, err error) {
	status.Provider = store.Listmonk
	targets := m.Targets()
	if len(targets) == 0 {
		return status, nil
	}
	read, err := m.read(ctx, subscriber.Clone())
	if err != nil {
		return status, err
	}
	for _, target := range targets {
		if read[0].IsWritten(target) {
			status.WrittenLists = append(status.WrittenLists, target.List)
		}
	}
	status.Job, err = m.Store.Job(ctx, syncJobID(m.Keys.Fingerprint(subscriber.Address.Key)))
	return status, store.UnlessNotFound(err)
}

// open joins a subscriber to their state. After a change, call save.
func open(tx *txn.Tx, subscriber *consent.Subscriber) *member.Subscriber {
	return member.Open(subscriber, tx.SyncState(subscriber, provider), tx.Now)
}

// save stores what the rules have changed. An opt-out that they have found reaches the other providers through the hooks.
func save(tx *txn.Tx, s *member.Subscriber) {
	if len(s.Events) > 0 {
		tx.EndSignups(s.Cancelled, attempt.Cancelled)
		tx.Record(s.Subscriber, s.Events)
	}
	if s.Changed() {
		tx.SetSyncState(s.Subscriber, provider, s.Encode())
	}
}

// read is open outside a transaction. What it returns may be out of date, and is never saved.
func (m *Members) read(ctx context.Context, subscribers ...*consent.Subscriber) ([]*member.Subscriber, error) {
	if len(subscribers) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(subscribers))
	for i, subscriber := range subscribers {
		ids[i] = subscriber.ID
	}
	states, err := m.Store.SyncStates(ctx, provider, ids)
	if err != nil {
		return nil, err
	}
	opened := make([]*member.Subscriber, len(subscribers))
	for i, subscriber := range subscribers {
		opened[i] = member.Open(subscriber, states[subscriber.ID], m.Commits.Now())
	}
	return opened, nil
}
