package sync

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

var reconcileJobID = uuid.NewSHA1(uuid.Nil, []byte(store.ReconcileJob))

// ManagedSubscribers returns, by address key, those of the addresses that the ledger says anything of.
func (s *Contacts) ManagedSubscribers(ctx context.Context, addresses []address.Address) (map[string]*contact.Subscriber, error) {
	keys := make([]string, len(addresses))
	for i, a := range addresses {
		keys[i] = a.Key
	}
	found, err := s.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(found, func(_ string, subscriber *consent.Subscriber) bool { return !contact.IsManaged(subscriber) })
	read, err := s.read(ctx, slices.Collect(maps.Values(found))...)
	managed := make(map[string]*contact.Subscriber, len(read))
	for _, subscriber := range read {
		managed[subscriber.Address.Key] = subscriber
	}
	return managed, err
}

// Compare judges what reconciliation saw of a subscriber's contact. Unless it is
// a dry run, it queues the sync that mends the difference, or revives a dead one.
func (s *Contacts) Compare(ctx context.Context, subscriber *contact.Subscriber, seen contact.Snapshot, dryRun bool) (contact.Finding, error) {
	targets, trial, now := s.Targets, subscriber.Clone(), s.Commits.Now()
	finding := targets.Compare(trial, seen, now)
	if finding == contact.InStep && seen.ContactID == "" && plan(targets, trial, &contact.Run{}, now).Action != contact.Done {
		finding = contact.NotWritten
	}
	if dryRun || finding == contact.InStep && !trial.Changed() {
		return finding, nil
	}
	return finding, s.Commits.Do(ctx, txn.Consent(subscriber.Address), func(tx *txn.Tx) {
		if latest := tx.Subscriber(subscriber.Address.Key); latest != nil && latest.ID == subscriber.ID {
			opened := open(tx, latest)
			targets.Compare(opened, seen, tx.Now)
			s.saveAndQueue(tx, targets, opened)
		}
	})
}

// ScheduleReconciliation makes sure of the job, and has it run soon to see whether anything is due.
func (s *Contacts) ScheduleReconciliation(ctx context.Context) error {
	return s.Commits.Do(ctx, txn.Jobs(reconcileJobID), func(tx *txn.Tx) {
		if job := tx.Job(reconcileJobID); job == nil {
			tx.QueueJob(&store.Job{ID: reconcileJobID, Kind: store.ReconcileJob, CreatedAt: tx.Now, State: store.Ready, RunAt: tx.Now})
		} else if job.Lease == uuid.Nil {
			job.State, job.RunAt = store.Ready, tx.Now
		}
	})
}

// SettleReconciliation hands the job back, to run again at next unless it failed.
func (s *Contacts) SettleReconciliation(ctx context.Context, claimed *store.Job, outcome outbox.Outcome, next time.Time) error {
	return s.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
		if job := tx.LeasedJob(claimed); job != nil && outcome.Succeeded() {
			job.Lease, job.RunAt, job.Tries, job.Problem = uuid.Nil, next, 0, ""
		} else if job != nil {
			outbox.Release(job, outcome, tx.Now)
		}
	})
}

// Subscribers lists everybody, also during a restore.
func (s *Contacts) Subscribers(ctx context.Context, page store.Page) ([]*contact.Subscriber, error) {
	subscribers, err := s.Store.Subscribers(ctx, store.SubscriberFilter{}, page)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, subscribers...)
}
