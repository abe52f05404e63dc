package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// recent is the period that is read again for each view. Older statistics no longer change, and with many sources
// they take too long to read for every page.
var recent = periods[1]

// archive caches the statistics of the longer periods, without their recent days. It is rebuilt once a day.
type archive struct {
	until time.Time
	ready <-chan struct{}
	// These are set once it is ready.
	figures map[archiveKey]*figures
	err     error
}

type archiveKey struct{ period, list string }

type archives struct {
	mu     sync.Mutex
	latest *archive
}

// archiveAt starts building the archive and does not wait. Every view of the overview calls it, so the archive is
// ready by the time a longer period is chosen.
func (c *Console) archiveAt(ctx context.Context, now time.Time) *archive {
	c.archives.mu.Lock()
	defer c.archives.mu.Unlock()
	if a := c.archives.latest; a != nil && a.until.Equal(recent.since(now)) && a.err == nil {
		return a
	}
	a := &archive{until: recent.since(now), figures: map[archiveKey]*figures{}}
	a.ready = c.start(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		earliest := periods[len(periods)-1].since(now)
		rows, err := c.Statistics.Since(ctx, earliest)
		rows = slices.DeleteFunc(rows, func(row *store.Stat) bool {
			return row.Day.Before(earliest) || !row.Day.Before(a.until)
		})
		for _, p := range periods {
			for _, subject := range c.subjects() {
				a.figures[archiveKey{p.Key, subject.Key}] = sumUp(rows, subject.Key, p.since(now), p.days)
			}
		}
		c.archives.mu.Lock()
		defer c.archives.mu.Unlock()
		a.err = err
	})
	c.archives.latest = a
	return a
}

// addTo completes the figures of the recent days.
func (a *archive) addTo(ctx context.Context, f *figures, p period, list string) error {
	if p.days <= recent.days {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-a.ready:
	}
	older := a.figures[archiveKey{p.Key, list}]
	f.total.add(older.total)
	for i, taken := range older.days {
		f.days[i].add(taken)
	}
	for name, taken := range older.byList {
		f.byList.of(name).add(taken)
	}
	for name, taken := range older.bySource {
		f.bySource.of(name).add(taken)
	}
	return a.err
}
