package service

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

// A sync job brings one subscriber's contact at Resend up to date. It has the
// subscriber's ID, so there is at most one. Its kind is the urgency of its next step.
const (
	OptOutJob store.JobKind = "sync-opt-out"
	OptInJob  store.JobKind = "sync"
	// These are an import's backlog. An ImportedJob is Batched while it waits for the BulkJob.
	ImportedOptOutJob store.JobKind = "sync-imported-opt-out"
	ImportedJob       store.JobKind = "sync-imported"
	// UnclearJob is dead until the operator says that its imported reader has not left the topic.
	UnclearJob store.JobKind = "sync-unclear"
)

// syncKinds has the most urgent first.
var syncKinds = []store.JobKind{OptOutJob, OptInJob, ImportedOptOutJob, ImportedJob, UnclearJob}

func kindOf(next contact.Step) store.JobKind {
	switch {
	case next.Action == contact.Unclear:
		return UnclearJob
	case next.Action.IsOptOut() && next.Backlog:
		return ImportedOptOutJob
	case next.Action.IsOptOut():
		return OptOutJob
	case next.Backlog || next.Action == contact.Gather:
		return ImportedJob
	}
	return OptInJob
}

// Targets are the lists that are kept in step at Resend.
func (s *Service) Targets() contact.Targets { return s.settings.Targets }

// queueSync sees to it that whatever is owed to Resend gets done.
func (s *Service) queueSync(st *state, subscriber *consent.Subscriber) {
	queueSyncTo(s.settings.Targets, st, subscriber)
}

func queueSyncTo(targets contact.Targets, st *state, subscriber *consent.Subscriber) {
	if len(targets) == 0 || isTestID(subscriber.ID) {
		return
	}
	job, next := st.Jobs[subscriber.ID], targets.Next(subscriber, &contact.Run{}, st.Now)
	gathered := job != nil && job.State == store.Batched
	if next.Action == contact.Done && job != nil && job.Lease == uuid.Nil && (gathered || job.Kind == UnclearJob) { // no worker would come for it
		st.finish(job.ID)
	}
	if next.Action == contact.Done || next.Action == contact.Gather && gathered {
		return
	}
	if job == nil {
		job = &store.Job{ID: subscriber.ID, SubjectID: subscriber.ID, CreatedAt: st.Now}
	}
	// One that is running looks at the ledger again before each request, and before it ends.
	if job.Lease == uuid.Nil {
		schedule(job, next, st.Now)
	}
	st.queue(job)
}

func schedule(job *store.Job, next contact.Step, now time.Time) {
	job.Kind, job.State, job.RunAt, job.Lease, job.Tries, job.Problem = kindOf(next), store.Ready, now, uuid.Nil, 0, ""
	switch next.Action {
	case contact.Wait:
		job.RunAt = next.Until
	case contact.Gather:
		job.State = store.Batched
	case contact.Blocked, contact.Unclear:
		job.State, job.Problem = store.Dead, next.Fault
	}
}

// ReviveSyncs gives each failed sync another try, since a start may have mended the settings.
func (s *Service) ReviveSyncs(ctx context.Context) (err error) {
	for _, kind := range syncKinds {
		if kind != UnclearJob { // it has not failed
			err = errors.Join(err, s.store.Revive(ctx, kind, s.Now()))
		}
	}
	return err
}

// SyncJobOf returns the job that a subscriber's contact waits for, or nil if it is up to date.
func (s *Service) SyncJobOf(ctx context.Context, subscriberID uuid.UUID) (*store.Job, error) {
	job, err := s.store.Job(ctx, subscriberID)
	return job, unlessNotFound(err)
}
