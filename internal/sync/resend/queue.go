package resend

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// syncKinds has the most urgent first.
var syncKinds = []store.JobKind{
	store.OptOutJob, store.OptInJob, store.ImportedOptOutJob, store.ImportedJob, store.UnclearJob,
}

// Queue implements sync.Provider.
func (c *Contacts) Queue(tx *txn.Tx, subscriber *consent.Subscriber) {
	if targets := c.Targets(); len(targets) > 0 {
		c.saveAndQueue(tx, targets, open(tx, subscriber))
	}
}

// Restored implements sync.Provider.
func (c *Contacts) Restored(tx *txn.Tx, subscriber *consent.Subscriber) {
	targets := c.Targets()
	if len(targets) == 0 {
		return
	}
	s := open(tx, subscriber)
	targets.Restored(s, tx.Now)
	if s.Changed() {
		c.saveAndQueue(tx, targets, s)
	}
}

// saveAndQueue stores the state, and gives the subscriber the job that the next step calls for.
func (c *Contacts) saveAndQueue(tx *txn.Tx, targets contact.Targets, s *contact.Subscriber) {
	next := plan(targets, s, &contact.Run{}, tx.Now)
	c.save(tx, s)
	if len(targets) == 0 || store.IsTestID(s.ID) {
		return
	}
	job := tx.SyncJob(s.Subscriber)
	waitsForBulk := job != nil && job.State == store.Batched
	switch {
	case next.Action == contact.Done:
		// A worker deletes any other job when it finds nothing to do, but none would claim these.
		if job != nil && job.Lease == uuid.Nil && (waitsForBulk || job.Kind == store.UnclearJob) {
			tx.DeleteJob(job.ID)
		}
		return
	case next.Action == contact.WaitForBulk && waitsForBulk:
		return
	case job == nil:
		job = &store.Job{ID: s.ID, SubjectID: s.ID, CreatedAt: tx.Now}
	}
	// A running job looks at the ledger again before each request, and before it ends.
	if job.Lease == uuid.Nil {
		schedule(job, next, tx.Now)
	}
	tx.QueueJob(job)
}

// plan brings the state and the run up to date, and returns the next step.
func plan(targets contact.Targets, s *contact.Subscriber, run *contact.Run, now time.Time) contact.Step {
	targets.Refresh(s, run, now)
	return targets.Next(s, *run, now)
}

func schedule(job *store.Job, next contact.Step, now time.Time) {
	job.Kind = kindOf(next)
	sync.RunAgainAt(job, now)
	switch next.Action {
	case contact.Wait:
		job.RunAt = next.Until
	case contact.WaitForBulk:
		job.State = store.Batched
	case contact.Blocked, contact.Unclear:
		job.State, job.Problem = store.Dead, next.Fault
	}
}

func kindOf(next contact.Step) store.JobKind {
	switch {
	case next.Action == contact.Unclear:
		return store.UnclearJob
	case next.Action.IsOptOut() && next.Backlog:
		return store.ImportedOptOutJob
	case next.Action.IsOptOut():
		return store.OptOutJob
	case next.Backlog || next.Action == contact.WaitForBulk:
		return store.ImportedJob
	}
	return store.OptInJob
}

// RequeueFailed gives each failed sync another try, since the settings may have been mended before this start.
func (c *Contacts) RequeueFailed(ctx context.Context) (err error) {
	for _, kind := range syncKinds {
		if kind != store.UnclearJob { // It has not failed, but waits for the operator.
			err = errors.Join(err, c.Store.Requeue(ctx, kind, c.Commits.Now()))
		}
	}
	return err
}

// SyncJobOf returns the job that a subscriber's contact waits for, or nil if it is up to date.
func (c *Contacts) SyncJobOf(ctx context.Context, subscriberID uuid.UUID) (*store.Job, error) {
	job, err := c.Store.Job(ctx, subscriberID)
	return job, store.UnlessNotFound(err)
}
