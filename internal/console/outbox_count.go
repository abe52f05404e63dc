package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

const (
	// countWait is how long a page waits for the outbox to be counted.
	countWait = 40 * time.Millisecond
	// countLifetime is how long an earlier count may be shown in place of a new one.
	countLifetime = 5 * time.Minute
)

// outboxCount is a count of the outbox's jobs at one moment. It leaves out the reconciliation job, which is always
// there.
type outboxCount struct {
	at     time.Time
	counts []store.JobCount
	// ready are the newest ready jobs. No index has them in order, so finding them can take as long as counting.
	ready []*store.Job
	// failingPoll is nil while listmonk can be read.
	failingPoll *store.Job
	// answered is how many of the failed mails nobody waits for any more.
	answered int
	err      error
}

// outboxCounter counts the outbox in the background, so that pages stay fast. A page waits for a quick count. A slow
// one is shown on the next view, and runs at most a fifth of the time.
type outboxCounter struct {
	mu       sync.Mutex
	last     *outboxCount
	restTill time.Time
	running  <-chan struct{}
}

// outboxCount returns nil while a large outbox is counted for the first time. fresh is set if it was counted for this
// call.
func (c *Console) outboxCount(ctx context.Context) (_ *outboxCount, fresh bool, err error) {
	var started <-chan struct{}
	c.outboxCounter.mu.Lock()
	if c.outboxCounter.running == nil && time.Now().After(c.outboxCounter.restTill) {
		started = c.start(ctx, c.countOutbox)
		c.outboxCounter.running = started
	}
	c.outboxCounter.mu.Unlock()
	fresh = started != nil && endsWithin(started, countWait)

	c.outboxCounter.mu.Lock()
	defer c.outboxCounter.mu.Unlock()
	last := c.outboxCounter.last
	if last == nil || !fresh && (last.err != nil || c.Commits.Now().Sub(last.at).Abs() > countLifetime) {
		return nil, false, nil
	}
	return last, fresh, last.err
}

func (c *Console) countOutbox(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	began, h := time.Now(), &outboxCount{at: c.Commits.Now()}
	counts, err := c.Outbox.CountNow(ctx)
	h.counts, h.err = slices.DeleteFunc(slices.Clone(counts), func(count store.JobCount) bool {
		return store.IsRoutine(count.Kind) && count.State == store.Ready
	}), err
	if err == nil {
		h.ready, h.err = c.Outbox.Jobs(ctx, store.JobFilter{State: store.Ready, NewestFirst: true},
			store.Page{Limit: jobsShown + 1})
		if i := slices.IndexFunc(h.ready, isFailingPoll); i >= 0 {
			h.failingPoll = h.ready[i]
		}
		h.ready = slices.DeleteFunc(h.ready, func(job *store.Job) bool { return store.IsRoutine(job.Kind) })
	}
	if failed, _ := h.sum(failedTab.states, store.MailJob); h.err == nil && failed > 0 {
		h.answered, h.err = c.countAnswered(ctx)
	}

	c.outboxCounter.mu.Lock()
	defer c.outboxCounter.mu.Unlock()
	c.outboxCounter.last, c.outboxCounter.running = h, nil
	if took := time.Since(began); took > countWait {
		c.outboxCounter.restTill = time.Now().Add(4 * took)
	}
}

// failuresChecked bounds countAnswered. More failures than this deserve a warning in any case.
const failuresChecked = 200

func (c *Console) countAnswered(ctx context.Context) (int, error) {
	filter := store.JobFilter{State: store.Dead, Kind: store.MailJob, NewestFirst: true}
	jobs, err := c.Outbox.Jobs(ctx, filter, store.Page{Limit: failuresChecked})
	if err != nil {
		return 0, err
	}
	answered, err := c.Outbox.Answered(ctx, jobs)
	return len(answered), err
}

// sum adds up the jobs of some kinds, or of all, that are in some states. A batch counts as its mails.
func (h *outboxCount) sum(states []store.JobState, kinds ...store.JobKind) (jobs int, oldest time.Time) {
	for _, count := range h.counts {
		if slices.Contains(states, count.State) && (len(kinds) == 0 || slices.Contains(kinds, store.FamilyOf(count.Kind))) &&
			(count.Kind != store.BatchJob || count.State == store.Dead) {
			jobs += count.Count
			if oldest.IsZero() || count.Oldest.Before(oldest) {
				oldest = count.Oldest
			}
		}
	}
	return jobs, oldest
}
