package outbox

import (
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const (
	firstRetry = time.Second
	// With a poll and a probe on top, mail flows within 30 seconds of a provider's recovery.
	slowestRetry = 12 * time.Second
	// A job is deferred for a cause at the recipient, such as greylisting, which takes minutes.
	slowestDeferredRetry = 2 * time.Minute
	longestRetryAfter    = time.Minute
	// A job that waits for its sender is woken when a probe succeeds. Until then it is
	// checked only this often, so that one whose link has expired is given up or reissued.
	pausedJobRest = 30 * time.Minute
)

// Outcome is how a task ended.
type Outcome struct {
	// Untried is set when the task was handed back without being run.
	Untried bool
	// DecidedLocally is set when the provider was not called, so the outcome says nothing about its health.
	DecidedLocally bool
	// Failure is nil after a success.
	Failure *Failure
	// took is how long the task ran.
	took time.Duration
}

// Succeeded reports whether the work is done.
func (o Outcome) Succeeded() bool { return !o.Untried && o.Failure == nil }

// Is reports whether the task failed with this verdict.
func (o Outcome) Is(verdict Verdict) bool { return o.Failure != nil && o.Failure.Verdict == verdict }

// IsHardBounce reports whether the task showed that its recipient must get no more mail.
func (o Outcome) IsHardBounce() bool { return o.Failure != nil && o.Failure.HardBounce }

// Release ends the lease on a job that did not succeed, and says when it runs again, if ever.
func Release(job *store.Job, outcome Outcome, now time.Time) {
	job.Lease, job.State, job.PausedSender = uuid.Nil, store.Ready, ""
	if outcome.Untried {
		// It keeps its place in the queue.
		job.Tries, job.RunAt = max(job.Tries-1, 0), job.CreatedAt
		if job.RunAt.After(now) { // It was made while the clock was ahead.
			job.RunAt = now
		}
		return
	}
	failure := outcome.Failure
	job.OutcomeUnknown = failure.OutcomeUnknown || job.OutcomeUnknown && !failure.NeverTaken
	job.Problem = failure.Reason
	job.RunAt = now.Add(outcome.wait(job.Tries))
	if failure.IsFinal() {
		job.State = store.Dead
	}
	if failure.pausedSender != "" {
		job.PausedSender, job.RunAt = failure.pausedSender, now.Add(pausedJobRest)
		if outcome.DecidedLocally { // Probes pick the jobs with the fewest tries.
			job.Tries = max(job.Tries-1, 0)
		}
	}
}

// wait is exponential back-off with jitter. The time that the try took is subtracted,
// or the retry after a hung try would come long after the provider's recovery.
func (o Outcome) wait(tries int) time.Duration {
	f, slowest := o.Failure, slowestRetry
	if f.Verdict == Deferred {
		slowest = slowestDeferredRetry
	}
	if f.Verdict == Throttled && f.RetryAfter > 0 {
		return min(f.RetryAfter, longestRetryAfter)
	}
	backoff := min(firstRetry<<min(max(tries-1, 0), 10), slowest)
	return max(backoff/2+rand.N(backoff/2)-o.took, firstRetry/2)
}
