package sync

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// syncKinds has the most urgent first.
var syncKinds = []store.JobKind{store.OptOutJob, store.OptInJob, store.ImportedOptOutJob, store.ImportedJob, store.UnclearJob}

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

// QueueSync sees to it that whatever is owed to Resend gets done.
func (s *Contacts) QueueSync(tx *txn.Tx, subscriber *consent.Subscriber) {
	if len(s.Targets) > 0 {
		s.saveAndQueue(tx, s.Targets, open(tx, subscriber))
	}
}

// QueueChanged is a hook that queues a sync for each subscriber whose consent a command has changed.
func (s *Contacts) QueueChanged(changes *txn.Changes) {
	for _, change := range changes.Subscribers {
		if change.ConsentChanged {
			s.QueueSync(changes.Tx, change.Subscriber)
		}
	}
}

func (s *Contacts) saveAndQueue(tx *txn.Tx, targets contact.Targets, subscriber *contact.Subscriber) {
	next := plan(targets, subscriber, &contact.Run{}, tx.Now)
	s.save(tx, subscriber)
	if len(targets) == 0 || store.IsTestID(subscriber.ID) {
		return
	}
	job := tx.SyncJob(subscriber.Subscriber)
	gathered := job != nil && job.State == store.Batched
	if next.Action == contact.Done && job != nil && job.Lease == uuid.Nil && (gathered || job.Kind == store.UnclearJob) { // no worker would come for it
		tx.DeleteJob(job.ID)
	}
	if next.Action == contact.Done || next.Action == contact.WaitForBulk && gathered {
		return
	}
	if job == nil {
		job = &store.Job{ID: subscriber.ID, SubjectID: subscriber.ID, CreatedAt: tx.Now}
	}
	// One that is running looks at the ledger again before each request, and before it ends.
	if job.Lease == uuid.Nil {
		schedule(job, next, tx.Now)
	}
	tx.QueueJob(job)
}

func schedule(job *store.Job, next contact.Step, now time.Time) {
	job.Kind, job.State, job.RunAt, job.Lease, job.Tries, job.Problem = kindOf(next), store.Ready, now, uuid.Nil, 0, ""
	switch next.Action {
	case contact.Wait:
		job.RunAt = next.Until
	case contact.WaitForBulk:
		job.State = store.Batched
	case contact.Blocked, contact.Unclear:
		job.State, job.Problem = store.Dead, next.Fault
	}
}

// RequeueFailed gives each failed sync another try, since a start may have mended the settings.
func (s *Contacts) RequeueFailed(ctx context.Context) (err error) {
	for _, kind := range syncKinds {
		if kind != store.UnclearJob { // it has not failed
			err = errors.Join(err, s.Store.Requeue(ctx, kind, s.Commits.Now()))
		}
	}
	return err
}

// SyncJobOf returns the job that a subscriber's contact waits for, or nil if it is up to date.
func (s *Contacts) SyncJobOf(ctx context.Context, subscriberID uuid.UUID) (*store.Job, error) {
	job, err := s.Store.Job(ctx, subscriberID)
	return job, store.UnlessNotFound(err)
}

// plan brings the state and the run up to date, and returns the next step.
func plan(targets contact.Targets, s *contact.Subscriber, run *contact.Run, now time.Time) contact.Step {
	targets.Refresh(s, run, now)
	return targets.Next(s, *run, now)
}
