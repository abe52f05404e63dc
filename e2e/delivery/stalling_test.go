package delivery_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/store"
)

// stalling is a replica whose worker stands still with its first claim in hand, until resume.
// It has a clock of its own.
type stalling struct {
	*harness.Replica
	db     *stallingStore
	resume func()
}

func startStalling(t *testing.T, d *harness.Deployment) stalling {
	t.Helper()
	db := &stallingStore{resumed: make(chan struct{})}
	r := d.StartWithStore(t, func(opened store.Store) store.Store {
		db.Store = opened
		return db
	})
	resume, stop := sync.OnceFunc(func() { close(db.resumed) }), r.Stop
	r.Stop = func() {
		resume()
		stop()
	}
	t.Cleanup(r.Stop)
	return stalling{r, db, resume}
}

func (s stalling) awaitStall(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "the worker has claimed a job", s.db.stalled.Load)
}

func (s stalling) advance(d time.Duration) { s.db.ahead.Add(int64(d)) }

type stallingStore struct {
	store.Store
	stalled atomic.Bool
	resumed chan struct{}
	ahead   atomic.Int64
}

// Claim keeps the first look for mail going until it finds some, since a worker that has caught up is handed new mail without a claim.
func (s *stallingStore) Claim(ctx context.Context, claim store.Claim) ([]*store.Job, error) {
	for {
		jobs, err := s.Store.Claim(ctx, claim)
		if len(jobs) > 0 {
			s.stalled.Store(true)
			<-s.resumed
		}
		if err != nil || claim.Kind != store.MailJob || s.stalled.Load() {
			return jobs, err
		}
		time.Sleep(5 * time.Millisecond)
		claim.Now, claim.Until = s.Now(), s.Now().Add(claim.Until.Sub(claim.Now))
	}
}

func (s *stallingStore) Now() time.Time { return s.Store.Now().Add(time.Duration(s.ahead.Load())) }

func (s *stallingStore) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	return s.Store.Transact(ctx, scope, func(state *store.State) error {
		state.Now = state.Now.Add(time.Duration(s.ahead.Load()))
		return decide(state)
	})
}
