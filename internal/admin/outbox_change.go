package admin

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/delivery"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// JobAction is what the operator can do to a job.
type JobAction string

// The actions. Each passes over a job that it does not apply to, and one that is running.
const (
	// Retry runs a dead or waiting job now. A signup whose mail was given up gets a fresh link.
	Retry JobAction = "retry"
	// Release lets held mail go, beyond the hour's allowance.
	Release JobAction = "release"
	// Discard gives up a mail or a webhook.
	// You cannot discard a sync job: the provider could keep mailing someone who unsubscribed.
	Discard JobAction = "discard"
)

// ActionResult is what came of an action.
type ActionResult struct {
	Changed int
	// NotSent counts, by reason, the mails that a retry left as they were.
	NotSent map[delivery.NotSent]int
}

// Add sums two results.
func (r *ActionResult) Add(other ActionResult) {
	r.Changed += other.Changed
	if r.NotSent == nil {
		r.NotSent = map[delivery.NotSent]int{}
	}
	for why, count := range other.NotSent {
		r.NotSent[why] += count
	}
}

// ActOnAll does the action to each job that the filter picks.
// Jobs that arrive meanwhile may be among them. An UnclearJob would only die again, so it is
// left out unless the filter names its kind.
func (s *Outbox) ActOnAll(ctx context.Context, action JobAction, filter store.JobFilter) (result ActionResult, err error) {
	filter.NewestFirst = true // so that a bombing that goes on cannot keep it from ending
	for page := (store.Page{Limit: maintenance.BatchSize}); ; {
		jobs, err := s.Jobs(ctx, filter, page)
		if err != nil || len(jobs) == 0 {
			return result, err
		}
		page.After = jobs[len(jobs)-1].ID
		if filter.Kind != store.UnclearJob {
			jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.Kind == store.UnclearJob })
		}
		some, err := s.ActOn(ctx, action, jobs)
		result.Add(some)
		if err != nil {
			return result, err
		}
	}
}

// ActOn does the action to jobs that were listed.
func (s *Outbox) ActOn(ctx context.Context, action JobAction, jobs []*store.Job) (ActionResult, error) {
	readers, err := s.Delivery.ReadersOfWelcomes(ctx, jobs)
	if err != nil {
		return ActionResult{}, err
	}
	notSent := map[uuid.UUID]delivery.NotSent{}
	changed, err := s.Attempts.ChangeJobs(ctx, jobs, func(tx *txn.Tx, job *store.Job) bool {
		switch {
		case job.Lease != uuid.Nil:
			return false
		case action == Discard:
			return MayDiscard(job) && optin.Discard(tx, job, "the operator discarded it")
		case action == Release:
			return job.IsHeld() && s.Allowance.Release(tx, job)
		case action == Retry && (job.IsDead() || job.State == store.Ready):
			notSent[job.ID] = s.Delivery.Retry(tx, job, readers)
			return notSent[job.ID] == ""
		}
		return false
	})
	if err != nil {
		return ActionResult{}, err
	}
	if changed > 0 {
		s.Log.InfoContext(ctx, "outbox changed by the operator", "action", string(action), "jobs", changed)
	}
	result := ActionResult{changed, map[delivery.NotSent]int{}}
	for _, why := range notSent {
		if why != "" {
			result.NotSent[why]++
		}
	}
	return result, nil
}

// MayDiscard reports whether Discard applies to the job. A batch and its members are past that: Resend may have them.
func MayDiscard(job *store.Job) bool {
	return store.IsMessage(job) && job.Kind != store.BatchJob && job.State != store.Batched
}
