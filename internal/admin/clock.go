package admin

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	stdsync "sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// Clock repairs the times that a fast clock has stored.
type Clock struct {
	Store     Store
	Commits   *txn.Runner
	Lists     *lists.Catalog
	Providers sync.Providers
	Log       *slog.Logger

	watch clockWatch
}

// A clock that was fast and has been set back leaves times in the future. Each transaction corrects the subscribers
// that it loads. RepairTimes corrects all the rest at once, since later the real time passes them and they look right.

// longestRetry is more than any job but a webhook is ever told to wait after a try.
const longestRetry = 5 * time.Minute

// CorrectTimes corrects the future times of the records that a transaction has loaded.
func CorrectTimes(tx *txn.Tx) {
	if !tx.Now.After(consent.EarliestClock) {
		return
	}
	for _, subscriber := range tx.Subscribers() {
		subscriber.CorrectTimes(tx.Now)
	}
	for _, kept := range tx.KeptSuppressions() {
		kept.CorrectTimes(tx.Now)
	}
}

var errClockMovedOn = errors.New("the clock has moved on")

// RepairTimes corrects what is dated in the future. A repeat does nothing.
func (s *Clock) RepairTimes(ctx context.Context) error {
	for {
		if err := s.repairOnce(ctx); !errors.Is(err, errClockMovedOn) {
			return err
		}
	}
}

func (s *Clock) repairOnce(ctx context.Context) error {
	now, err := s.readClock(ctx)
	if err != nil || !now.After(consent.EarliestClock) {
		return err
	}
	if err := s.correctSubscribers(ctx, now); err != nil {
		return err
	}
	// That can take long. If a slow clock has come right meanwhile, its time would make new links and jobs old.
	if now, err = s.readClock(ctx); err != nil || !now.After(consent.EarliestClock) {
		return err
	}
	if err := s.redateImports(ctx, now); err != nil {
		return err
	}
	latest := now.Add(consent.ClockTolerance)
	var slowestReminder time.Duration
	for _, list := range s.Lists.Current().All {
		slowestReminder = max(slowestReminder, list.RemindAfter)
	}
	return s.Store.Redate(ctx, store.Redating{
		Now: now, LatestMade: latest, LatestDue: latest.Add(longestRetry), LeaseEnd: now.Add(outbox.LeaseTime),
		SlowKind: store.WebhookJob, LatestSlowDue: latest.Add(events.SlowestWebhookRetry), LatestReminder: latest.Add(slowestReminder),
		// If the clock has come right since, the rows that were found are simply new.
		Check: func() error {
			reading, err := s.readClock(ctx)
			if reading.After(latest) {
				return errClockMovedOn
			}
			return err
		},
	})
}

// readClock uses a transaction, whose time alone is read from the database at that very moment.
func (s *Clock) readClock(ctx context.Context) (time.Time, error) {
	return txn.Run(ctx, s.Commits, txn.Scope{}, func(tx *txn.Tx) (time.Time, error) { return tx.Now, nil })
}

// correctSubscribers keeps to the given time, even if the clock moves again meanwhile.
// Otherwise their confirmations would look newer than an import that has that time.
func (s *Clock) correctSubscribers(ctx context.Context, now time.Time) error {
	ids, err := s.Store.SubscribersDatedAfter(ctx, now.Add(consent.ClockTolerance))
	if err != nil || len(ids) == 0 {
		return err
	}
	s.Log.WarnContext(ctx, "the clock has been set back; what was confirmed while it was fast now yields to any opt-out",
		"subscribers", len(ids))
	for group := range slices.Chunk(ids, maintenance.BatchSize) {
		subscribers, err := s.Store.SubscribersByID(ctx, group)
		if err != nil {
			return err
		}
		var scope txn.Scope
		for _, subscriber := range subscribers {
			scope.Add(txn.Consent(subscriber.Address))
		}
		err = s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
			for _, subscriber := range tx.Subscribers() {
				subscriber.CorrectTimes(now)
				s.Providers.Queue(tx, subscriber) // Each provider corrects its own state when it looks at it.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// redateImports keeps a repeat of an import from unsubscribing a reader who comes back from now on.
func (s *Clock) redateImports(ctx context.Context, now time.Time) error {
	entries, err := s.Store.EntriesUnder(ctx, store.ImportEntryPrefix)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var firstRun time.Time
		// A damaged entry is left for "assent doctor" to find.
		if txn.DecodeEntry(entry, &firstRun) == nil && consent.IsFuture(firstRun, now) {
			if err := s.Commits.SaveEntry(ctx, entry.Name, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// RepairAfterClockChange is a maintenance task.
// It repairs at the start too, as the clock may have been set while no server ran.
func (s *Clock) RepairAfterClockChange(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	clock := &s.watch
	clock.observe(s.Commits.Now)
	if clock.repaired.Swap(true) {
		return false, nil
	}
	err = s.RepairTimes(ctx)
	// After a jump of a few minutes, RepairTimes cannot tell a misdated job from one that is backing off.
	// So all are made due: trying early does no harm.
	if err == nil && clock.wentBack.Load() {
		err = s.Store.MakeJobsDue(ctx, s.Commits.Now())
	}
	if err != nil {
		clock.repaired.Store(false)
	}
	return false, err
}

// harmlessJump holds mail up no longer than a lease does, and is well within what the polls of providers overlap.
const harmlessJump = 10 * time.Second

// clockWatch notices when the clock goes back.
type clockWatch struct {
	mu     stdsync.Mutex
	latest time.Time
	// repaired is false until RepairTimes has run since then. wentBack tells that from the repair at the start.
	repaired, wentBack atomic.Bool
}

// observe reads the clock under the lock. A reading taken before the wait for it could be old, and look like a jump back.
func (w *clockWatch) observe(clock func() time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := clock().Round(0) // Go would otherwise compare by its monotonic clock, which never goes back.
	if w.latest.Sub(now) > harmlessJump {
		w.latest = now
		w.wentBack.Store(true)
		w.repaired.Store(false)
	} else if now.After(w.latest) {
		w.latest = now
	}
}

// Watch is a hook that notices when the database's clock goes back.
func (s *Clock) Watch(*txn.Changes) { s.watch.observe(s.Commits.Now) }
