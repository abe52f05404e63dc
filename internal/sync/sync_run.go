package sync

import (
	"context"
	"errors"
	"slices"

	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// Sync is one run of a claimed sync job.
type Sync struct {
	contacts *Contacts
	job      *store.Job
	// Targets may name faults that the settings alone do not show.
	Targets contact.Targets
	run     contact.Run
	// subscriber is as last read, or nil.
	subscriber *contact.Subscriber
}

// StartSync does no I/O.
func (s *Contacts) StartSync(job *store.Job) *Sync {
	return &Sync{contacts: s, job: job, Targets: s.Targets}
}

// Peek says what the next step would be, so that the caller can wait its turn for it.
func (y *Sync) Peek(ctx context.Context) (_ contact.Step, err error) {
	found, err := y.contacts.readByID(ctx, y.job.SubjectID)
	if len(found) == 0 {
		y.subscriber = nil
		return contact.Step{Action: contact.Done}, err
	}
	y.subscriber = found[0]
	run := y.run
	return y.contacts.afterErasure(ctx, y.subscriber.Subscriber, plan(y.Targets, y.subscriber, &run, y.contacts.Commits.Now()))
}

// Begin decides the next step on the latest state, and stores that it is under way.
func (y *Sync) Begin(ctx context.Context) (step contact.Step, err error) {
	err = y.change(ctx, func(tx *txn.Tx, subscriber *contact.Subscriber, run *contact.Run) {
		if step = plan(y.Targets, subscriber, run, tx.Now); !step.Action.Ends() {
			y.Targets.Begin(subscriber, &step, tx.Now)
		}
	})
	return step, err
}

// Finish stores Resend's answer to a step.
func (y *Sync) Finish(ctx context.Context, step contact.Step, result contact.Result) error {
	return y.change(ctx, func(tx *txn.Tx, subscriber *contact.Subscriber, run *contact.Run) {
		y.Targets.Finish(subscriber, run, &step, result, tx.Now)
	})
}

// Settle ends the run: the job is deleted if nothing is owed, and otherwise handed back.
func (y *Sync) Settle(ctx context.Context, outcome outbox.Outcome) error {
	y.contacts.observeSync(outcome)
	peeked, err := y.Peek(ctx)
	if err != nil || y.subscriber == nil { // an erasure deletes the job too
		return err
	}
	err = y.change(ctx, func(tx *txn.Tx, subscriber *contact.Subscriber, run *contact.Run) {
		job := tx.Job(y.job.ID)
		switch next := plan(y.Targets, subscriber, run, tx.Now); {
		case next.Action == contact.Done:
			tx.DeleteJob(job.ID)
		case outcome.Failure != nil && slices.Index(syncKinds, kindOf(next)) >= slices.Index(syncKinds, y.job.Kind):
			outbox.Release(job, outcome, tx.Now)
		case peeked.Action == contact.Wait && !next.Action.IsOptOut():
			peeked.Backlog = next.Backlog
			schedule(job, peeked, tx.Now)
		default:
			schedule(job, next, tx.Now)
			tx.QueueJob(job)
		}
	})
	if errors.Is(err, txn.ErrLeaseLost) {
		return nil
	}
	return err
}

// observeSync counts a failure. Waiting for Resend's rate is none.
func (s *Contacts) observeSync(outcome outbox.Outcome) {
	if outcome.Failure != nil && !outcome.Is(outbox.Throttled) {
		s.Observe(funnel.Count{Step: funnel.SyncFailed, Detail: string(outcome.Failure.Verdict)})
	}
}

// change applies something only while the job is still ours. Peek comes first.
func (y *Sync) change(ctx context.Context, apply func(*txn.Tx, *contact.Subscriber, *contact.Run)) error {
	var run contact.Run
	var refusal error
	of := y.subscriber.Address
	err := y.contacts.Commits.Do(ctx, txn.Join(txn.Consent(of), txn.Jobs(y.job.ID)), func(tx *txn.Tx) {
		if run, refusal = y.run, txn.ErrLeaseLost; tx.LeasedJob(y.job) != nil {
			refusal = nil
			s := open(tx, tx.Subscriber(of.Key))
			apply(tx, s, &run)
			y.contacts.save(tx, s)
		}
	})
	if err == nil {
		y.run = run
	}
	return errors.Join(err, refusal)
}
