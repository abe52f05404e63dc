package service

import (
	"context"
	"errors"
	"slices"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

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
	run, now := y.run, y.service.Now()
	if now.After(earliestClock) {
		contact.CorrectTimes(y.subscriber, now)
	}
	return y.service.afterErasure(ctx, y.subscriber, y.Targets.Next(y.subscriber, &run, now))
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
