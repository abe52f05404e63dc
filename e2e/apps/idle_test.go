package apps_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// quietStore counts the looks at the agenda since background work last made a read of its own.
type quietStore struct {
	store.Store
	looks atomic.Int64
}

func (s *quietStore) Agenda(ctx context.Context, now time.Time, entries ...string) *store.Agenda {
	s.looks.Add(1)
	return s.Store.Agenda(ctx, now, entries...)
}

func (s *quietStore) Claim(ctx context.Context, claim store.Claim) ([]*store.Job, error) {
	s.looks.Store(0)
	return s.Store.Claim(ctx, claim)
}

func (s *quietStore) Entry(ctx context.Context, name string) (string, error) {
	s.looks.Store(0)
	return s.Store.Entry(ctx, name)
}

func (s *quietStore) OverdueAttempts(ctx context.Context, from, until time.Time, limit int) ([]*attempt.Attempt, error) {
	s.looks.Store(0)
	return s.Store.OverdueAttempts(ctx, from, until, limit)
}

func (s *quietStore) SubscribersToRemind(ctx context.Context, now time.Time, limit int) ([]*consent.Subscriber, error) {
	s.looks.Store(0)
	return s.Store.SubscribersToRemind(ctx, now, limit)
}

func (s *quietStore) RequestsInUse(ctx context.Context) (bool, error) {
	s.looks.Store(0)
	return s.Store.RequestsInUse(ctx)
}

func TestAnIdleServerPollsOnlyTheAgenda(t *testing.T) {
	t.Parallel()
	db := &quietStore{}
	d := harness.Deploy(t, harness.Postgres, harness.Public(usual+harness.NewEndpoint(t).Config()))
	s := d.StartWithStore(t, func(opened store.Store) store.Store {
		db.Store = opened
		return db
	})
	s.SignUp(t, ana, "weekly")
	db.looks.Store(0)
	// In the time of so many looks, every worker polls at least twice.
	harness.Eventually(t, "the workers leave the database alone", func() bool { return db.looks.Load() > 40 })
}
