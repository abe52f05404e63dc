package resend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const (
	// A job that waits for its turn looks at the ledger again this often, in case it has become an opt-out.
	turnPatience = 500 * time.Millisecond
	// refusalsBeforeDead allows one more try, with the catalog read anew, which may name the cause.
	refusalsBeforeDead = 2
)

func (p *Syncer) syncTask(running context.Context, job *store.Job) outbox.Task {
	run := p.contacts.StartSync(job)
	return outbox.Task{
		Jobs: []uuid.UUID{job.ID},
		Run: func(ctx context.Context) outbox.Outcome {
			failure := p.runSync(ctx, running, job, run)
			if failure != nil {
				p.log.Warn("sync with Resend failed", "subscriber_id", job.SubjectID, "problem", failure.Reason)
			}
			return outbox.Outcome{Failure: failure}
		},
		Settle: run.Settle,
	}
}

// runSync takes steps until none is due, one fails, or the server stops.
func (p *Syncer) runSync(ctx, running context.Context, job *store.Job, run *sync.Sync) *outbox.Failure {
	for running.Err() == nil {
		var fresh bool
		run.Targets, fresh = p.catalog.known()
		next, err := run.Peek(ctx)
		// An opt-out does not wait for this read either.
		if !fresh && err == nil && (next.Action == contact.Blocked || !next.Action.Ends() && !next.Action.IsOptOut()) {
			if _, failure := p.catalog.checked(ctx); failure != nil {
				return failure
			}
			continue
		}
		if next.Action == contact.Blocked {
			p.log.Error("sync with Resend is blocked by a setting", "subscriber_id", job.SubjectID, "problem", next.Fault)
		}
		if next.Action == contact.Unclear {
			p.log.Warn("an imported reader is not opted in at Resend", "subscriber_id", job.SubjectID, "problem", next.Fault)
		}
		if err != nil || next.Action.Ends() {
			return ownFailure(err)
		}
		// The wait comes before the decision, so that each write follows the latest state.
		turn := p.waitForTurn(running, next)
		if turn == nil {
			continue
		}
		if failure := p.takeStep(ctx, job, run, turn); failure != nil {
			return failure
		}
	}
	return nil
}

func (p *Syncer) waitForTurn(ctx context.Context, next contact.Step) *resend.Turn {
	priority := resend.ForOptOut
	if !next.Action.IsOptOut() || next.Backlog {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, turnPatience)
		defer cancel()
		if priority = resend.ForOptIn; next.Backlog {
			priority = resend.ForImport
		}
	}
	turn, _ := p.client.Turn(ctx, priority) // it fails only as its context ends
	return turn
}

func (p *Syncer) takeStep(ctx context.Context, job *store.Job, run *sync.Sync, turn *resend.Turn) *outbox.Failure {
	// The time runs from before the step is stored, so a process that freezes in between sends nothing.
	requesting, cancel := context.WithTimeout(ctx, contact.StepTime)
	defer cancel()
	step, err := run.Begin(ctx)
	if err != nil || step.Action.Ends() {
		return ownFailure(err)
	}
	result, failure := request(requesting, turn, &step)
	switch {
	case failure == nil && !result.Found && step.IsByID():
		failure = p.doubtDeletion(ctx)
	case failure != nil && failure.IsFinal():
		failure.Reason = blame(run.Targets, &step) + failure.Reason
		// The next try then knows if a topic or segment has gone.
		if _, unread := p.catalog.read(ctx); unread != nil || step.Action.IsOptOut() || job.Tries < refusalsBeforeDead {
			keepTrying(failure)
		}
	}
	if failure != nil {
		result = contact.Result{Failed: true, OutcomeUnknown: failure.OutcomeUnknown}
	}
	if err := run.Finish(context.WithoutCancel(ctx), step, result); err != nil {
		return ownFailure(err)
	}
	return failure
}

// doubtDeletion keeps a missing contact from counting as deleted when no list
// is found either: the key may be another team's.
func (p *Syncer) doubtDeletion(ctx context.Context) *outbox.Failure {
	targets, failure := p.catalog.checked(ctx)
	if wrong := faults(targets); failure == nil && len(wrong) == len(targets) {
		failure = &outbox.Failure{Verdict: outbox.Deferred, Reason: wrong[0]}
	}
	return failure
}

// blame names the setting behind a step's topic or segment.
func blame(targets contact.Targets, step *contact.Step) string {
	for _, target := range targets {
		if target.Topic != "" && slices.Contains(step.Topics, target.Topic) {
			return fmt.Sprintf("check resend_topic_id of list %s: ", target.List)
		}
		if slices.Contains(step.Segments, target.Segment) {
			return fmt.Sprintf("check resend_segment_id of list %s: ", target.List)
		}
	}
	return ""
}

// eraseTask is an opt-out too, and is retried for ever.
func (p *Syncer) eraseTask(job *store.Job) outbox.Task {
	refs, settle, err := p.contacts.ContactsToErase(job)
	var postpone func(context.Context) error
	settleOrPostpone := func(ctx context.Context, outcome outbox.Outcome) error {
		if postpone != nil && outcome.Succeeded() {
			return postpone(ctx)
		}
		return settle(ctx, outcome)
	}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: settleOrPostpone, Run: func(ctx context.Context) outbox.Outcome {
		var deleted bool
		if err == nil {
			postpone, deleted, err = p.contacts.ErasureMeetsFile(ctx, job)
		}
		failure := ownFailure(err)
		for i := 0; i < len(refs) && failure == nil && !deleted; i++ {
			failure = once(ctx, p.client, resend.ForOptOut, func(turn *resend.Turn) *outbox.Failure { return turn.DeleteContact(ctx, refs[i]) })
		}
		if failure != nil {
			p.log.Warn("deleting an erased contact at Resend failed", "event_id", job.ID, "problem", failure.Reason)
			keepTrying(failure)
		}
		return outbox.Outcome{Failure: failure}
	}}
}

// keepTrying keeps a job from being left dead.
func keepTrying(failure *outbox.Failure) {
	if failure.IsFinal() {
		failure.Verdict = outbox.Deferred
	}
}
