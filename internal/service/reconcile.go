package service

import (
	"context"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// ReconcileJob compares Resend with the ledger, a slice at a time. There is one, and it is never finished.
const ReconcileJob store.JobKind = "reconcile"

var reconcileJobID = uuid.NewSHA1(uuid.Nil, []byte(ReconcileJob))

// ManagedSubscribers returns, by address key, those of the addresses that the ledger says anything of.
func (s *Service) ManagedSubscribers(ctx context.Context, addresses []address.Address) (map[string]*consent.Subscriber, error) {
	keys := make([]string, len(addresses))
	for i, a := range addresses {
		keys[i] = a.Key
	}
	found, err := s.store.SubscribersByKey(ctx, keys)
	maps.DeleteFunc(found, func(_ string, subscriber *consent.Subscriber) bool { return !contact.IsManaged(subscriber) })
	return found, err
}

// Compare judges what reconciliation saw of a subscriber's contact. Unless it is
// a dry run, it queues the sync that mends the difference, or revives a dead one.
func (s *Service) Compare(ctx context.Context, subscriber *consent.Subscriber, seen contact.Sighting, dryRun bool) (contact.Finding, error) {
	targets, trial, now := s.settings.Targets, subscriber.Clone(), s.Now()
	finding := targets.Compare(trial, seen, func(string, string) {}, now)
	if finding == contact.InStep && seen.ContactID == "" && targets.Next(trial, &contact.Run{}, now).Action != contact.Done {
		finding = contact.Owed
	}
	if dryRun || finding == contact.InStep && trial.Contact == subscriber.Contact {
		return finding, nil
	}
	return finding, s.commits.run(ctx, s.consentScope(subscriber.Address), func(st *state) {
		if latest := st.Subscribers[subscriber.Address.Key]; latest != nil && latest.ID == subscriber.ID {
			targets.Compare(latest, seen, st.optOut(latest), st.Now)
			s.queueSync(st, latest)
		}
	})
}

// ScheduleReconciliation makes sure of the job, and has it run soon to see whether anything is due.
func (s *Service) ScheduleReconciliation(ctx context.Context) error {
	return s.commits.run(ctx, store.Scope{Jobs: []uuid.UUID{reconcileJobID}}, func(st *state) {
		if job := st.Jobs[reconcileJobID]; job == nil {
			st.queue(&store.Job{ID: reconcileJobID, Kind: ReconcileJob, CreatedAt: st.Now, State: store.Ready, RunAt: st.Now})
		} else if job.Lease == uuid.Nil {
			job.State, job.RunAt = store.Ready, st.Now
		}
	})
}

// SettleReconciliation hands the job back, to run again at next unless it failed.
func (s *Service) SettleReconciliation(ctx context.Context, claimed *store.Job, outcome outbox.Outcome, next time.Time) error {
	return s.commits.run(ctx, store.Scope{Jobs: []uuid.UUID{claimed.ID}}, func(st *state) {
		if job := st.leased(claimed); job != nil && outcome.Succeeded() {
			job.Lease, job.RunAt, job.Tries, job.Problem = uuid.Nil, next, 0, ""
		} else if job != nil {
			outbox.Release(job, outcome, st.Now)
		}
	})
}
