package resend

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// slowQueue is the queue of one worker whose jobs are rare and can wait. A claim
// is a write, so one that found nothing is not repeated for a while.
type slowQueue struct {
	outbox.Queue
	emptyAt map[store.JobKind]time.Time
}

func (s *Syncer) slowWorker(sources ...outbox.Source) *outbox.Worker {
	worker := s.worker(sources...)
	worker.Queue = slowQueue{s.queue, map[store.JobKind]time.Time{}}
	return worker
}

// Claim implements store.Queue.
func (q slowQueue) Claim(ctx context.Context, claim store.Claim) ([]*store.Job, error) {
	if time.Since(q.emptyAt[claim.Kind]) < bulkPoll {
		return nil, nil
	}
	jobs, err := q.Queue.Claim(ctx, claim)
	if len(jobs) == 0 && claim.From.IsZero() { // Otherwise it has not looked at all of them.
		q.emptyAt[claim.Kind] = time.Now()
	}
	return jobs, err
}
