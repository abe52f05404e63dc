package sync

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// Source gives a worker one task for each job of a kind.
func Source(kind store.JobKind, task func(*store.Job) outbox.Task) outbox.Source {
	prepare := func(_ context.Context, jobs []*store.Job) (tasks []outbox.Task, _ error) {
		for _, job := range jobs {
			tasks = append(tasks, task(job))
		}
		return tasks, nil
	}
	return outbox.Source{Kind: kind, JobsPerTask: 1, Prompt: true, Prepare: prepare}
}

// OwnFailure is for trouble on our side, which is tried again like any other.
func OwnFailure(err error) *outbox.Failure {
	if err == nil {
		return nil
	}
	return &outbox.Failure{Verdict: outbox.Unavailable, Reason: mail.Scrub(err.Error())}
}

// KeepTrying keeps a job from being left dead.
func KeepTrying(failure *outbox.Failure) {
	if failure.IsFinal() {
		failure.Verdict = outbox.Deferred
	}
}

// RunAgainAt makes a job ready, gives up its lease and forgets its failures.
func RunAgainAt(job *store.Job, at time.Time) {
	job.State, job.Lease, job.RunAt, job.Tries, job.Problem = store.Ready, uuid.Nil, at, 0, ""
}

// CountFailure counts a failed run. Waiting for a provider's rate limit is not one.
func CountFailure(observe func(funnel.Count), outcome outbox.Outcome) {
	if outcome.Failure != nil && !outcome.Is(outbox.Throttled) {
		observe(funnel.Count{Step: funnel.SyncFailed, Detail: string(outcome.Failure.Verdict)})
	}
}
