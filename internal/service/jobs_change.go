package service

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// JobAction is what the operator can do to a job.
type JobAction string

// The actions. Each passes over a job that it does not apply to, and one that is running.
const (
	// Retry runs a dead or waiting job now. A signup whose mail was given up gets a fresh link.
	Retry JobAction = "retry"
	// Release lets held mail go, beyond the hour's allowance.
	Release JobAction = "release"
	// Discard gives up a mail or a webhook. Nothing that is owed to Resend can be discarded: it may be an opt-out.
	Discard JobAction = "discard"
)

// ActionResult is what came of an action.
type ActionResult struct {
	Changed int
	// NotSent counts, by reason, the mails that a retry left as they were.
	NotSent map[NotSent]int
}

// Add sums two results.
func (r *ActionResult) Add(other ActionResult) {
	r.Changed += other.Changed
	if r.NotSent == nil {
		r.NotSent = map[NotSent]int{}
	}
	for why, count := range other.NotSent {
		r.NotSent[why] += count
	}
}

// ActOnAll does the action to each job that the filter picks.
// Jobs that arrive meanwhile may be among them. An UnclearJob would only die again, so it is
// left out unless the filter names its kind.
func (s *Service) ActOnAll(ctx context.Context, action JobAction, filter JobFilter) (result ActionResult, err error) {
	filter.NewestFirst = true // so that a bombing that goes on cannot keep it from ending
	for page := (Page{Limit: choreSize}); ; {
		jobs, err := s.Jobs(ctx, filter, page)
		if err != nil || len(jobs) == 0 {
			return result, err
		}
		page.After = jobs[len(jobs)-1].ID
		if filter.Kind != UnclearJob {
			jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.Kind == UnclearJob })
		}
		some, err := s.ActOn(ctx, action, jobs)
		result.Add(some)
		if err != nil {
			return result, err
		}
	}
}

// ActOn does the action to jobs that were listed.
func (s *Service) ActOn(ctx context.Context, action JobAction, jobs []*store.Job) (ActionResult, error) {
	readers, err := s.readersOfWelcomes(ctx, jobs)
	if err != nil {
		return ActionResult{}, err
	}
	notSent := map[uuid.UUID]NotSent{}
	changed, err := s.changeJobs(ctx, jobs, func(st *state, job *store.Job) bool {
		switch {
		case job.Lease != uuid.Nil:
			return false
		case action == Discard:
			return MayDiscard(job) && st.discard(job, "the operator discarded it")
		case action == Release:
			return job.IsHeld() && s.letGo(st, job)
		case action == Retry && (job.IsDead() || job.State == store.Ready):
			notSent[job.ID] = s.retry(st, job, readers)
			return notSent[job.ID] == ""
		}
		return false
	})
	if err != nil {
		return ActionResult{}, err
	}
	if changed > 0 {
		s.log.InfoContext(ctx, "outbox changed by the operator", "action", string(action), "jobs", changed)
	}
	result := ActionResult{changed, map[NotSent]int{}}
	for _, why := range notSent {
		if why != "" {
			result.NotSent[why]++
		}
	}
	return result, nil
}

// MayDiscard reports whether Discard applies to the job. A batch and its members are past that: Resend may have them.
func MayDiscard(job *store.Job) bool {
	return isMessage(job) && job.Kind != BatchJob && job.State != store.Batched
}

// jobScope covers the jobs, and the attempts and subscribers of those that are mail.
func (s *Service) jobScope(ctx context.Context, jobs []*store.Job) (scope store.Scope, err error) {
	attempts, err := s.attemptsOfJobs(ctx, jobs)
	for _, job := range jobs {
		scope.Jobs = append(scope.Jobs, job.ID)
		if a := attempts[job.SubjectID]; a != nil {
			scope.Add(new(attemptScope(a)))
			scope.Add(new(subscriberScope(a.Address)))
			scope.Suppressions = append(scope.Suppressions, s.keys.Fingerprint(a.Address.Key))
		}
	}
	return scope, err
}

// changeJobs applies a change to those of the jobs that are still there, and counts where it did something.
func (s *Service) changeJobs(ctx context.Context, jobs []*store.Job, change func(*state, *store.Job) bool) (changed int, err error) {
	scope, err := s.jobScope(ctx, jobs)
	if err != nil || len(jobs) == 0 {
		return 0, err
	}
	err = s.commits.run(ctx, scope, func(st *state) {
		changed = 0
		for _, listed := range jobs {
			if job := st.Jobs[listed.ID]; job != nil && change(st, job) {
				changed++
			}
		}
	})
	if err != nil {
		return 0, err
	}
	return changed, nil
}

// ready makes a job due now. A mail's attempt must be in the scope.
func (st *state) ready(job *store.Job) {
	if job.IsDead() {
		job.Tries = 0
	}
	job.State, job.RunAt, job.PausedSender = store.Ready, st.Now, ""
	if a := st.Attempts[job.SubjectID]; a != nil && isMail(job) {
		a.MarkWaiting(job.Problem, false, job.InDoubt, st.Now)
	}
	st.queue(job)
}

// discard deletes a job, and tells a mail's attempt why.
func (st *state) discard(job *store.Job, why string) bool {
	if a := st.Attempts[job.SubjectID]; a != nil && isMail(job) {
		if job.IsDead() && job.Problem != "" { // The attempt keeps the reason why its mail failed.
			why = job.Problem + "; " + why
		}
		a.MarkRefused(why, job.InDoubt || job.State == store.Batched, st.Now)
	}
	st.finish(job.ID)
	return true
}

// settleJob deletes a job that succeeded, and hands any other back, after which failed may change it further.
func (s *Service) settleJob(ctx context.Context, claimed *store.Job, outcome outbox.Outcome, failed func(*state, *store.Job)) error {
	if outcome.Succeeded() {
		return s.commits.run(ctx, store.Scope{}, func(st *state) { st.finish(claimed.ID) })
	}
	return s.commits.run(ctx, store.Scope{Jobs: []uuid.UUID{claimed.ID}}, func(st *state) {
		if job := st.leased(claimed); job != nil {
			if outbox.Release(job, outcome, st.Now); outcome.Failure != nil {
				failed(st, job)
			}
		}
	})
}
