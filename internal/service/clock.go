package service

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// A clock that was fast and has been set back leaves times in the future. Each transaction corrects the subscribers
// that it loads. RepairTimes corrects all the rest at once, since later the real time passes them and they look right.

// longestRetry is more than any job but a webhook is ever told to wait after a try.
const longestRetry = 5 * time.Minute

// earliestClock is before Assent was written. A clock that shows less has been reset, and the stored times are the right ones.
var earliestClock = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func (st *state) correctTimes() {
	if !st.Now.After(earliestClock) {
		return
	}
	for _, subscriber := range st.Subscribers {
		contact.CorrectTimes(subscriber, st.Now)
	}
	for _, kept := range st.Suppressions {
		kept.CorrectTimes(st.Now)
	}
}

// RepairTimes mends what is dated in the future. A repeat does nothing.
func (s *Service) RepairTimes(ctx context.Context) error {
	// Only a transaction reads the database's own clock. Between them, this machine's stands in for it.
	var now time.Time
	err := s.commits.run(ctx, store.Scope{}, func(st *state) { now = st.Now })
	if err != nil || !now.After(earliestClock) {
		return err
	}
	latest := now.Add(consent.ClockTolerance)
	if err := s.correctSubscribers(ctx, latest); err != nil {
		return err
	}
	return s.store.Redate(ctx, store.Redating{
		Now: now, LatestMade: latest, LatestDue: latest.Add(longestRetry), LeaseEnd: now.Add(outbox.LeaseTime),
		SlowKind: WebhookJob, LatestSlowDue: latest.Add(slowestWebhookRetry),
	})
}

func (s *Service) correctSubscribers(ctx context.Context, latest time.Time) error {
	ids, err := s.store.SubscribersDatedAfter(ctx, latest)
	if err != nil || len(ids) == 0 {
		return err
	}
	s.log.WarnContext(ctx, "the clock has been set back; what was confirmed while it was fast now yields to any opt-out", "subscribers", len(ids))
	for group := range slices.Chunk(ids, choreSize) {
		subscribers, err := s.store.SubscribersByID(ctx, group)
		if err != nil {
			return err
		}
		var scope store.Scope
		for _, subscriber := range subscribers {
			scope.Add(new(subscriberScope(subscriber.Address)))
		}
		// Loading them is what corrects them.
		if err := s.commits.run(ctx, scope, func(*state) {}); err != nil {
			return err
		}
	}
	return nil
}

// repairAfterClockChange is a maintenance task. It repairs at the start too, as the clock may have been set while no server ran.
func (s *Service) repairAfterClockChange(ctx context.Context, _ *place) (more bool, err error) {
	clock := &s.commits.clock
	clock.observe(s.Now())
	if clock.repaired.Swap(true) {
		return false, nil
	}
	if err = s.RepairTimes(ctx); err != nil {
		clock.repaired.Store(false)
	}
	return false, err
}

// clockWatch notices when the clock goes back.
type clockWatch struct {
	mu     sync.Mutex
	latest time.Time
	// repaired is false until RepairTimes has run since then.
	repaired atomic.Bool
}

func (w *clockWatch) observe(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now = now.Round(0) // Go would otherwise compare by its monotonic clock, which never goes back.
	if consent.IsFuture(w.latest, now) {
		w.latest = now
		w.repaired.Store(false)
	} else if now.After(w.latest) {
		w.latest = now
	}
}
