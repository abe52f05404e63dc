package delivery_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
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
	cfg, err := config.Load(d.Env)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := server.OpenStore(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	db := &stallingStore{Store: opened, resumed: make(chan struct{})}
	running, err := server.New(t.Context(), cfg, db, "test", slog.New(slog.NewTextHandler(d.Logs, nil)))
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	s := stalling{&harness.Replica{Deployment: d, URL: "http://" + running.Addr().String()}, db, sync.OnceFunc(func() { close(db.resumed) })}
	s.Stop = sync.OnceFunc(func() {
		s.resume()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("stopping the server: %v", err)
		}
	})
	t.Cleanup(s.Stop)
	return s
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
