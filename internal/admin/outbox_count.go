package admin

import (
	"context"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// largeBacklog takes longer to count than a page should wait.
const largeBacklog = 50_000

// depth is the outbox as last counted. A count reads every job, so one that was
// slow is shown again while the next is made, and made at most a tenth of the time.
type depth struct {
	mu       sync.Mutex
	counts   []store.JobCount
	took     time.Duration
	ended    time.Time
	counting bool
}

// Counts says how many jobs of each kind and state the outbox has. With a large backlog it lags a little.
func (s *Outbox) Counts(ctx context.Context) ([]store.JobCount, error) {
	d := &s.depth
	d.mu.Lock()
	known, slow := d.counts, jobsIn(d.counts) > largeBacklog
	if slow && !d.counting && time.Since(d.ended) > 10*d.took {
		d.counting = true
		go func() { _, _ = s.CountNow(context.WithoutCancel(ctx)) }() // a failure shows in the next call
	}
	d.mu.Unlock()
	if slow {
		return known, nil
	}
	return s.CountNow(ctx)
}

// CountNow is Counts for a caller that can wait: it never lags, and reads the whole outbox.
func (s *Outbox) CountNow(ctx context.Context) ([]store.JobCount, error) {
	ctx, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
	defer cancel()
	start := time.Now()
	counts, err := s.Store.JobCounts(ctx)

	d := &s.depth
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts, d.took, d.ended, d.counting = counts, time.Since(start), time.Now(), false
	if err != nil {
		d.counts = nil
	}
	return counts, err
}

func jobsIn(counts []store.JobCount) (jobs int) {
	for _, count := range counts {
		jobs += count.Count
	}
	return jobs
}
