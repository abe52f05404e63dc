package resend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// turnPatience is how often a job that waits for its turn looks at the ledger, in case it has become an opt-out.
	turnPatience = 500 * time.Millisecond
	// refusalsBeforeDead allows one more try with the catalog read again, which may name the cause.
	refusalsBeforeDead = 2
)

// syncRun is one run of a subscriber's sync job.
type syncRun struct {
	*Syncer
	job *store.Job
	// targets may name faults that the settings alone do not show.
	targets contact.Targets
	learnt  contact.Run
	// address is the subscriber's as last read, or zero if they have been erased.
	address address.Address
	// awaitedLog is set once the run has waited for the event log.
	awaitedLog bool
}

func (s *Syncer) syncTask(running context.Context, job *store.Job) outbox.Task {
	r := &syncRun{Syncer: s, job: job, targets: s.settings}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: r.settle, Run: func(ctx context.Context) outbox.Outcome {
		failure := r.takeSteps(ctx, running)
		if failure != nil {
			s.log.Warn("sync with Resend failed", "subscriber_id", job.SubjectID, "problem", failure.Reason)
		}
		return outbox.Outcome{Failure: failure}
	}}
}

// takeSteps goes on until no step is due, one fails, or the server stops.
func (r *syncRun) takeSteps(ctx, running context.Context) *outbox.Failure {
	for running.Err() == nil {
		var fresh bool
		r.targets, fresh = r.catalog.known()
		next, err := r.peek(ctx)
		// An opt-out does not wait for the settings to be checked.
		needsCatalog := next.Action == contact.Blocked || !next.Action.Ends() && !next.Action.IsOptOut()
		switch {
		case err != nil:
			return sync.OwnFailure(err)
		case needsCatalog && !fresh:
			if _, failure := r.catalog.checked(ctx); failure != nil {
				return failure
			}
			continue
		case next.Action.Ends():
			r.logIfStuck(next)
			return nil
		case next.MayOverwrite && !r.awaitedLog:
			r.events.await(running)
			r.awaitedLog = true
			continue
		}
		// The wait comes before the decision, so that each write follows the latest state.
		turn := r.waitForTurn(running, next)
		if turn == nil {
			continue
		}
		if failure := r.takeStep(ctx, turn); failure != nil {
			return failure
		}
	}
	return nil
}

// peek says what the next step would be, and stores nothing.
func (r *syncRun) peek(ctx context.Context) (contact.Step, error) {
	found, err := r.contacts.readByID(ctx, r.job.SubjectID)
	if len(found) == 0 {
		r.address = address.Address{}
		return contact.Step{Action: contact.Done}, err
	}
	r.address = found[0].Address
	now := r.contacts.Commits.Now()
	next := plan(r.targets, found[0], new(r.learnt), now)
	if next.Action != contact.Read {
		return next, nil
	}
	// A reader who has come back after an erasure waits until their old contact has been deleted.
	_, err = r.contacts.Store.Job(ctx, erasureJobID(r.contacts.Keys.Fingerprint(r.address.Key)))
	if err == nil {
		next = contact.Step{Action: contact.Wait, Until: now.Add(erasurePause)}
	}
	return next, store.UnlessNotFound(err)
}

// waitForTurn waits for room under Resend's rate limit. It returns nil if the caller should look at the ledger again.
func (r *syncRun) waitForTurn(ctx context.Context, next contact.Step) *resend.Turn {
	priority := resend.ForOptIn
	switch {
	case next.Backlog:
		priority = resend.ForImport
	case next.Action.IsOptOut():
		priority = resend.ForOptOut
	}
	if priority != resend.ForOptOut {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, turnPatience)
		defer cancel()
	}
	turn, _ := r.client.Turn(ctx, priority) // It fails only when its context ends.
	return turn
}

// takeStep stores that a step has begun, makes its request, and stores the answer.
func (r *syncRun) takeStep(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	// The time runs from before the step is stored, so a process that is suspended in between sends nothing.
	requesting, cancel := context.WithTimeout(ctx, contact.StepTime)
	defer cancel()
	begun, err := txn.Run(ctx, r.contacts.Commits, r.scope(), r.begin)
	if err != nil {
		return sync.OwnFailure(err)
	}
	step := &begun.step
	r.learnt = begun.learnt
	if step.Action.Ends() {
		return nil
	}

	result, failure := request(requesting, turn, step)
	switch {
	case failure == nil && !result.Found && step.IsByID():
		failure = r.checkTeam(ctx)
	case failure != nil && failure.IsFinal():
		r.explainRefusal(ctx, step, failure)
	}
	if failure != nil {
		result = contact.Result{Failed: true, OutcomeUnknown: failure.OutcomeUnknown, Found: result.Found}
	}

	if err := r.finish(context.WithoutCancel(ctx), step, result); err != nil {
		return sync.OwnFailure(err)
	}
	return failure
}

func (r *syncRun) scope() txn.Scope { return txn.Join(txn.Consent(r.address), txn.Jobs(r.job.ID)) }

type begunStep struct {
	step   contact.Step
	learnt contact.Run
}

// begin decides the next step on the latest state, and records that it is under way.
func (r *syncRun) begin(tx *txn.Tx) (begunStep, error) {
	if tx.LeasedJob(r.job) == nil {
		return begunStep{}, txn.ErrLeaseLost
	}
	s, learnt := open(tx, tx.Subscriber(r.address.Key)), r.learnt
	step := plan(r.targets, s, &learnt, tx.Now)
	if !step.Action.Ends() {
		r.targets.Begin(s, &step, tx.Now)
	}
	r.contacts.save(tx, s)
	return begunStep{step, learnt}, nil
}

// finish stores Resend's answer to a step.
func (r *syncRun) finish(ctx context.Context, step *contact.Step, result contact.Result) (err error) {
	r.learnt, err = txn.Run(ctx, r.contacts.Commits, r.scope(), func(tx *txn.Tx) (contact.Run, error) {
		if tx.LeasedJob(r.job) == nil {
			return contact.Run{}, txn.ErrLeaseLost
		}
		s, learnt := open(tx, tx.Subscriber(r.address.Key)), r.learnt
		r.targets.Finish(s, &learnt, step, result, tx.Now)
		r.contacts.save(tx, s)
		return learnt, nil
	})
	return err
}

// settle ends the run. The job is deleted if nothing is pending, and otherwise goes back to the queue.
func (r *syncRun) settle(ctx context.Context, outcome outbox.Outcome) error {
	sync.CountFailure(r.contacts.Observe, outcome)
	peeked, err := r.peek(ctx)
	if err != nil || r.address.Key == "" { // An erasure deletes the job too.
		return err
	}
	return r.contacts.Commits.Do(ctx, r.scope(), func(tx *txn.Tx) {
		job := tx.LeasedJob(r.job)
		if job == nil {
			return
		}
		s := open(tx, tx.Subscriber(r.address.Key))
		next := plan(r.targets, s, new(r.learnt), tx.Now)
		r.contacts.save(tx, s)
		moreUrgent := slices.Index(syncKinds, kindOf(next)) < slices.Index(syncKinds, r.job.Kind)
		switch {
		case next.Action == contact.Done:
			tx.DeleteJob(job.ID)
		case outcome.Failure != nil && !moreUrgent:
			outbox.Release(job, outcome, tx.Now)
		case peeked.Action == contact.Wait && !next.Action.IsOptOut():
			schedule(job, contact.Step{Action: contact.Wait, Until: peeked.Until, Backlog: next.Backlog}, tx.Now)
		default:
			schedule(job, next, tx.Now)
			tx.QueueJob(job)
		}
	})
}

// checkTeam keeps a missing contact from counting as deleted when no list is found either,
// because the API key may then be another team's.
func (r *syncRun) checkTeam(ctx context.Context) *outbox.Failure {
	targets, failure := r.catalog.checked(ctx)
	if wrong := faults(targets); failure == nil && len(wrong) == len(targets) {
		failure = &outbox.Failure{Verdict: outbox.Deferred, Reason: wrong[0]}
	}
	return failure
}

// explainRefusal names the setting that may be wrong, and keeps the job alive if another try could help.
func (r *syncRun) explainRefusal(ctx context.Context, step *contact.Step, failure *outbox.Failure) {
	failure.Reason = settingBehind(r.targets, step) + failure.Reason
	_, unread := r.catalog.read(ctx) // The next try then knows if a topic or a segment has been deleted.
	if unread != nil || step.Action.IsOptOut() || r.job.Tries < refusalsBeforeDead {
		sync.KeepTrying(failure)
	}
}

func settingBehind(targets contact.Targets, step *contact.Step) string {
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

func (r *syncRun) logIfStuck(next contact.Step) {
	switch id := r.job.SubjectID; next.Action {
	case contact.Blocked:
		r.log.Error("sync with Resend is blocked by a setting", "subscriber_id", id, "problem", next.Fault)
	case contact.Unclear:
		r.log.Warn("an imported reader is not opted in at Resend", "subscriber_id", id, "problem", next.Fault)
	}
}
