package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// ErrLeaseLost refuses the change of a worker whose job another worker has claimed since.
var ErrLeaseLost = errors.New("another worker has taken the job")

// PayloadPurpose binds a sealed payload to its job's subject, so that it opens for no other.
func PayloadPurpose(subject uuid.UUID) string { return "payload " + subject.String() }

// Job returns the job with an ID, or nil if it is gone.
func (tx *Tx) Job(id uuid.UUID) *store.Job {
	isNew := func(job *store.Job) bool { return job.ID == id }
	require(tx.jobs.has(id) || slices.ContainsFunc(tx.set.queued, isNew), "Jobs")
	return tx.set.Jobs[id]
}

// SyncJob returns the sync job that has the subscriber's ID, or nil if there is none.
func (tx *Tx) SyncJob(subscriber *consent.Subscriber) *store.Job {
	return tx.SyncJobWithID(subscriber, subscriber.ID)
}

// SyncJobWithID is SyncJob for an ID that [Runner.SyncJobIDs] gives.
func (tx *Tx) SyncJobWithID(subscriber *consent.Subscriber, id uuid.UUID) *store.Job {
	require(tx.consents.has(subscriber.Address.Key), "Consent")
	return tx.set.Jobs[id]
}

// LeasedJob returns a claimed job as it is now, or nil if its lease has been lost.
func (tx *Tx) LeasedJob(claimed *store.Job) *store.Job {
	if job := tx.Job(claimed.ID); job != nil && job.Lease == claimed.Lease {
		return job
	}
	return nil
}

// QueueJob adds a job, or takes one that has become due. Its worker is woken after the commit.
func (tx *Tx) QueueJob(job *store.Job) {
	tx.set.Jobs[job.ID] = job
	tx.set.queued = append(tx.set.queued, job)
}

// DeleteJob deletes a job, which need not be in the scope. A later command may queue its ID again.
func (tx *Tx) DeleteJob(id uuid.UUID) {
	delete(tx.set.Jobs, id)
	tx.set.Finished = append(tx.set.Finished, id)
}

// SettleJob deletes a job that succeeded, and releases any other. After a failure, failed may change the job further.
func (r *Runner) SettleJob(
	ctx context.Context, claimed *store.Job, outcome outbox.Outcome, failed func(*Tx, *store.Job),
) error {
	if outcome.Succeeded() {
		return r.Do(ctx, Scope{}, func(tx *Tx) { tx.DeleteJob(claimed.ID) })
	}
	return r.Do(ctx, Jobs(claimed.ID), func(tx *Tx) {
		job := tx.LeasedJob(claimed)
		if job == nil {
			return
		}
		outbox.Release(job, outcome, tx.Now)
		if outcome.Failure != nil {
			failed(tx, job)
		}
	})
}
