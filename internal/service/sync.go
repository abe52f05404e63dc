package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/outbox"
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

// Sync is one run of a claimed sync job.
type Sync struct {
	service *Service
	job     *store.Job
	// Targets may name faults that the settings alone do not show.
	Targets contact.Targets
	run     contact.Run
	// subscriber is as last read, or nil.
	subscriber *consent.Subscriber
}

// StartSync does no I/O.
func (s *Service) StartSync(job *store.Job) *Sync {
	return &Sync{service: s, job: job, Targets: s.settings.Targets}
}

// Peek says what the next step would be, so that the caller can wait its turn for it.
func (y *Sync) Peek(ctx context.Context) (_ contact.Step, err error) {
	if y.subscriber, err = y.service.store.SubscriberByID(ctx, y.job.SubjectID); err != nil {
		return contact.Step{Action: contact.Done}, unlessNotFound(err)
	}
	run := y.run
	return y.service.afterErasure(ctx, y.subscriber, y.Targets.Next(y.subscriber, &run, y.service.Now()))
}

// Begin decides the next step on the latest state, and stores that it is under way.
func (y *Sync) Begin(ctx context.Context) (step contact.Step, err error) {
	err = y.change(ctx, func(st *state, subscriber *consent.Subscriber, run *contact.Run) {
		if step = y.Targets.Next(subscriber, run, st.Now); !step.Action.Ends() {
			y.Targets.Begin(subscriber, &step, st.Now)
		}
	})
	return step, err
}

// Finish stores Resend's answer to a step.
func (y *Sync) Finish(ctx context.Context, step contact.Step, result contact.Result) error {
	return y.change(ctx, func(st *state, subscriber *consent.Subscriber, run *contact.Run) {
		y.Targets.Finish(subscriber, run, &step, result, st.optOut(subscriber), st.Now)
	})
}

// Settle ends the run: the job is deleted if nothing is owed, and otherwise handed back.
func (y *Sync) Settle(ctx context.Context, outcome outbox.Outcome) error {
	y.service.observeSync(outcome)
	peeked, err := y.Peek(ctx)
	if err != nil || y.subscriber == nil { // an erasure deletes the job too
		return err
	}
	err = y.change(ctx, func(st *state, subscriber *consent.Subscriber, run *contact.Run) {
		job := st.Jobs[y.job.ID]
		switch next := y.Targets.Next(subscriber, run, st.Now); {
		case next.Action == contact.Done:
			st.finish(job.ID)
		case outcome.Failure != nil && slices.Index(syncKinds, kindOf(next)) >= slices.Index(syncKinds, y.job.Kind):
			outbox.Release(job, outcome, st.Now)
		case peeked.Action == contact.Wait && !next.Action.IsOptOut():
			peeked.Backlog = next.Backlog
			schedule(job, peeked, st.Now)
		default:
			schedule(job, next, st.Now)
			st.queue(job)
		}
	})
	if errors.Is(err, errLeaseLost) {
		return nil
	}
	return err
}

// observeSync counts a failure. Waiting for Resend's rate is none.
func (s *Service) observeSync(outcome outbox.Outcome) {
	if outcome.Failure != nil && !outcome.Is(outbox.Throttled) {
		s.Observe(funnel.Count{Step: funnel.SyncFailed, Detail: string(outcome.Failure.Verdict)})
	}
}

// change applies something only while the job is still ours. Peek comes first.
func (y *Sync) change(ctx context.Context, apply func(*state, *consent.Subscriber, *contact.Run)) error {
	var run contact.Run
	var refusal error
	of := y.subscriber.Address
	err := y.service.commits.run(ctx, y.service.consentScope(of), func(st *state) {
		if run, refusal = y.run, errLeaseLost; st.leased(y.job) != nil {
			refusal = nil
			apply(st, st.Subscribers[of.Key], &run)
		}
	})
	if err == nil {
		y.run = run
	}
	return errors.Join(err, refusal)
}

// SyncJobOf returns the job that a subscriber's contact waits for, or nil if it is up to date.
func (s *Service) SyncJobOf(ctx context.Context, subscriberID uuid.UUID) (*store.Job, error) {
	job, err := s.store.Job(ctx, subscriberID)
	return job, unlessNotFound(err)
}
