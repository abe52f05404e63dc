package service

import (
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// JobAction is what the operator can do to a job.
type JobAction string

// The actions. Each passes over a job that it does not apply to, and one that is running.
const (
	// Retry runs a dead or waiting job now.
	Retry JobAction = "retry"
	// Release lets held mail go, beyond the hour's allowance.
	Release JobAction = "release"
	// Discard gives up a mail or a webhook. Nothing that is owed to Resend can be discarded: it may be an opt-out.
	Discard JobAction = "discard"
)

// ActOnAll does the action to each job that the filter picks, and returns how many it changed.
// Jobs that arrive meanwhile may be among them. An UnclearJob would only die again, so it is
// left out unless the filter names its kind.
func (s *Service) ActOnAll(ctx context.Context, action JobAction, filter JobFilter) (changed int, err error) {
	filter.NewestFirst = true // so that a bombing that goes on cannot keep it from ending
	for page := (Page{Limit: choreSize}); ; {
		jobs, err := s.Jobs(ctx, filter, page)
		if err != nil || len(jobs) == 0 {
			return changed, err
		}
		page.After = jobs[len(jobs)-1].ID
		if filter.Kind != UnclearJob {
			jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.Kind == UnclearJob })
		}
		some, err := s.ActOn(ctx, action, jobs)
		if changed += some; err != nil {
			return changed, err
		}
	}
}

// ActOn does the action to jobs that were listed, and returns how many it changed.
func (s *Service) ActOn(ctx context.Context, action JobAction, jobs []*store.Job) (int, error) {
	if action == Discard {
		members, err := s.membersOfDeadBatches(ctx, jobs)
		if err != nil {
			return 0, err
		}
		jobs = slices.Concat(jobs, members)
	}
	changed, err := s.changeJobs(ctx, jobs, func(st *state, job *store.Job) bool {
		switch {
		case job.Lease != uuid.Nil:
			return false
		case action == Discard:
			return st.mayDiscard(job) && st.discard(job, "the operator discarded it")
		case action == Release:
			return job.IsHeld() && s.letGo(st, job)
		case action == Retry && (job.IsDead() || job.State == store.Ready):
			st.ready(job)
			return true
		}
		return false
	})
	if changed > 0 {
		s.log.InfoContext(ctx, "outbox changed by the operator", "action", string(action), "jobs", changed)
	}
	return changed, err
}

// membersOfDeadBatches has to look through all batched mail: a dead batch's own list cannot be opened.
func (s *Service) membersOfDeadBatches(ctx context.Context, jobs []*store.Job) ([]*store.Job, error) {
	isDeadBatch := func(job *store.Job) bool { return job.Kind == BatchJob && job.IsDead() }
	if !slices.ContainsFunc(jobs, isDeadBatch) {
		return nil, nil
	}
	batched, err := s.store.Jobs(ctx, JobFilter{State: store.Batched, Kind: MailJob}, Page{Limit: math.MaxInt32})
	return slices.DeleteFunc(batched, func(member *store.Job) bool {
		return !slices.ContainsFunc(jobs, func(job *store.Job) bool { return job.ID == member.BatchID && isDeadBatch(job) })
	}), err
}

// MayDiscard reports whether Discard applies to the job on its own.
func MayDiscard(job *store.Job) bool {
	if job.Kind == BatchJob {
		return job.IsDead()
	}
	return job.State != store.Batched && isMessage(job)
}

// mayDiscard also takes the members of a batch that has just been discarded.
func (st *state) mayDiscard(job *store.Job) bool {
	return MayDiscard(job) || job.State == store.Batched && slices.Contains(st.Finished, job.BatchID)
}

// jobScope covers the jobs, the attempts of those that are mail, and the subscribers of those that are held.
func (s *Service) jobScope(ctx context.Context, jobs []*store.Job) (scope store.Scope, err error) {
	attempts, err := s.attemptsOfJobs(ctx, jobs)
	for _, job := range jobs {
		scope.Jobs = append(scope.Jobs, job.ID)
		if a := attempts[job.SubjectID]; a != nil {
			if scope.Add(new(attemptScope(a))); job.IsHeld() {
				scope.Subscribers = append(scope.Subscribers, a.Address.Key)
			}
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
	job.State, job.RunAt = store.Ready, st.Now
	if a := st.Attempts[job.SubjectID]; a != nil && isMail(job) {
		a.MarkWaiting(job.Problem, false, job.InDoubt, st.Now)
	}
	st.queue(job)
}

// discard deletes a job, and tells a mail's attempt why.
func (st *state) discard(job *store.Job, why string) bool {
	if a := st.Attempts[job.SubjectID]; a != nil && isMail(job) {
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
