package harness

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// Clock moves the database's time, which is the one that deadlines, leases and retries go by.
type Clock struct{ ahead atomic.Int64 }

// Advance lets time pass at once. Leases run out too, so let the outbox settle first.
func (c *Clock) Advance(d time.Duration) { c.ahead.Add(int64(d)) }

// Now is the time as the servers have it.
func (c *Clock) Now() time.Time { return time.Now().UTC().Add(time.Duration(c.ahead.Load())) }

type shiftedStore struct {
	store.Store
	clock *Clock
}

func (s shiftedStore) shift(now time.Time) time.Time {
	return now.Add(time.Duration(s.clock.ahead.Load()))
}

func (s shiftedStore) Now() time.Time { return s.shift(s.Store.Now()) }

func (s shiftedStore) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	return s.Store.Transact(ctx, scope, func(state *store.State) error {
		state.Now = s.shift(state.Now)
		return decide(state)
	})
}
