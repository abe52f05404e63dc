package listmonk

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// stepTime bounds a step, from before it is stored, so that its request falls well within member.LandingTime.
	stepTime = 15 * time.Second
	// waitPause is how often a job that waits for an erasure or an unanswered write looks again.
	waitPause = 2 * time.Second
	// spareSteps and two for each list are more than any subscriber needs, unless listmonk ignores a write.
	spareSteps = 8
)

// syncRun is one run of a subscriber's sync job.
type syncRun struct {
	*Syncer
	job     *store.Job
	targets member.Targets
	// address is the subscriber's, or zero if they have not been read or have been erased.
	address address.Address
	// step is the latest. If listmonk has answered it, the next transaction stores that.
	step               member.Step
	answered, accepted bool
	// endedAt is the length of the ledger when the last step was decided.
	endedAt int
}

func (s *Syncer) syncTask(running context.Context, job *store.Job) outbox.Task {
	r := &syncRun{Syncer: s, job: job}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: r.settle, Run: func(ctx context.Context) outbox.Outcome {
		failure := r.takeSteps(ctx, running)
		if failure != nil {
			s.log.Warn("sync with listmonk failed", "subscriber_id", job.SubjectID, "problem", failure.Reason)
		}
		return outbox.Outcome{Failure: failure}
	}}
}

// takeSteps goes on until a read shows that no step is due, one fails, or the server stops.
func (r *syncRun) takeSteps(ctx, running context.Context) (failure *outbox.Failure) {
	before, err := r.load(ctx)
	if err != nil || before == nil {
		return sync.OwnFailure(err)
	}
	// A reader who has come back after an erasure waits until their old subscriber has been deleted.
	if waits, err := r.members.isBeingErased(ctx, r.address); err != nil || waits {
		r.step.Action = member.Wait
		return sync.OwnFailure(err)
	}
	if r.targets, failure = r.catalog.checked(ctx); failure != nil {
		return failure
	}
	for range spareSteps + 2*len(r.targets) {
		failure := r.takeStep(ctx, before.State.Checks)
		if failure != nil || !r.step.Action.IsRequest() || running.Err() != nil {
			return failure
		}
		before.State.Checks = 0
	}
	// The next try then knows if the list has been deleted.
	if _, failure := r.catalog.read(ctx); failure != nil {
		return failure
	}
	return &outbox.Failure{Verdict: outbox.Deferred, Reason: "listmonk accepts a change but does not make it"}
}

// load returns nil if the subscriber has been erased.
func (r *syncRun) load(ctx context.Context) (*member.Subscriber, error) {
	found, err := r.members.Store.SubscribersByID(ctx, []uuid.UUID{r.job.SubjectID})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	read, err := r.members.read(ctx, found...)
	if err != nil {
		return nil, err
	}
	r.address = found[0].Address
	return read[0], nil
}

// takeStep reads listmonk, decides on the latest ledger, and makes the request that is due.
// checks is the state's count from before the read.
func (r *syncRun) takeStep(ctx context.Context, checks int) *outbox.Failure {
	seen, failure := r.look(ctx)
	if failure == nil {
		failure = r.takeInBounce(ctx, seen)
	}
	if failure != nil {
		return failure
	}
	requesting, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	var step member.Step
	err := r.members.Commits.Try(ctx, r.scope(), func(tx *txn.Tx) error {
		s := r.open(tx)
		if s == nil {
			return txn.ErrLeaseLost
		}
		if s.State.Checks == checks {
			s.State.Checks = 0
		}
		step, r.endedAt = r.targets.Next(s, seen, tx.Now), s.LedgerLength
		save(tx, s)
		return nil
	})
	if err != nil {
		return sync.OwnFailure(err)
	}
	r.step, r.answered = step, false
	if step.Action == member.Blocked {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: step.Fault}
	}
	if !step.Action.IsRequest() {
		return nil
	}
	failure = r.write(requesting, r.address, step)
	r.accepted, r.answered = failure == nil, failure == nil || !failure.OutcomeUnknown
	// listmonk also refuses a change to somebody who has just been deleted, which the next read shows.
	if failure != nil && (step.Action.IsOptOut() || r.job.Tries < 2) {
		sync.KeepTrying(failure)
	}
	return failure
}

// look reads the subscriber at listmonk.
func (r *syncRun) look(ctx context.Context) (member.Snapshot, *outbox.Failure) {
	found, failure := r.find(ctx, r.address)
	seen := found[r.address.Key]
	if failure != nil || len(seen) > 0 {
		return seen, failure
	}
	// Before a missing subscriber counts as deleted, make sure that this is
	// still the same listmonk, and that the API user may still see everybody.
	s, err := r.load(ctx)
	if err == nil && s != nil && (r.answered || r.targets.ShowsDeletion(s, seen)) {
		targets, failure := r.catalog.read(ctx)
		if failure != nil {
			return nil, failure
		}
		r.targets = targets
	}
	return nil, sync.OwnFailure(err)
}

func (r *syncRun) scope() txn.Scope { return txn.Join(txn.Consent(r.address), txn.Jobs(r.job.ID)) }

// open applies the answer to the latest step. It returns nil if the job has been taken over, or erased with its subscriber.
func (r *syncRun) open(tx *txn.Tx) *member.Subscriber {
	subscriber := tx.Subscriber(r.address.Key)
	if tx.LeasedJob(r.job) == nil || subscriber == nil {
		return nil
	}
	s := open(tx, subscriber)
	if r.answered {
		r.targets.Finish(s, r.step, r.accepted)
	}
	return s
}

// settle ends the run. The job is deleted if nothing is pending, and otherwise goes back to the queue.
func (r *syncRun) settle(ctx context.Context, outcome outbox.Outcome) error {
	sync.CountFailure(r.members.Observe, outcome)
	if r.address.Key == "" {
		return r.members.Commits.Do(ctx, txn.Jobs(r.job.ID), func(tx *txn.Tx) {
			if job := tx.LeasedJob(r.job); job != nil && outcome.Succeeded() {
				tx.DeleteJob(job.ID)
			} else if job != nil {
				outbox.Release(job, outcome, tx.Now)
			}
		})
	}
	return r.members.Commits.Do(ctx, r.scope(), func(tx *txn.Tx) {
		s := r.open(tx)
		if s == nil {
			return
		}
		save(tx, s)
		job, urgency := tx.Job(r.job.ID), r.members.Targets().Pending(s)
		if urgency != member.InStep {
			job.Kind = kinds[urgency]
		}
		// A job does not die of a step that was decided before the latest change.
		outdated := outcome.Failure != nil && outcome.Failure.IsFinal() && (s.LedgerLength != r.endedAt || s.State.Checks > 0)
		switch {
		case outcome.Failure != nil && !outdated:
			outbox.Release(job, outcome, tx.Now)
		case r.step.Action == member.Wait:
			sync.RunAgainAt(job, tx.Now.Add(waitPause))
		case urgency == member.InStep && !r.step.Action.IsRequest():
			tx.DeleteJob(job.ID)
		default:
			sync.RunAgainAt(job, tx.Now)
			tx.QueueJob(job)
		}
	})
}
