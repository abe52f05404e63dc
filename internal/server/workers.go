package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/sqlapi"
	"github.com/assent-mail/assent/internal/store"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// addWorkers chooses what runs beside the requests, each until its context ends.
func (s *Server) addWorkers(ctx context.Context) error {
	s.workers = append(s.workers, s.app.Maintenance(s.log).Run)
	if s.config.Resend.APIKey != "" {
		s.workers = append(s.workers, func(ctx context.Context) {
			s.app.Lists.RunWith(ctx, func(current *lists.Snapshot) any { return resendsync.TargetsOf(current) }, s.syncToResend)
		}, resendsync.New(s.app.Contacts, s.db, s.resend, s.log).Unsuppress)
	}
	if s.config.Listmonk.URL != "" {
		s.workers = append(s.workers, s.syncToListmonk)
	}
	requests := &sqlapi.Worker{
		Store: s.db, Keys: s.keys, Commits: s.app.Commits,
		Verifications: s.app.Verifications, Eraser: s.app.Eraser, Log: s.log,
	}
	s.workers = append(s.workers, requests.Run)
	return errors.Join(s.addMailWorkers(), s.addHooks(ctx))
}

// syncToResend works on the lists' present topics and segments until ctx ends.
// Without any, it only looks for the lost webhooks about Assent's own mail.
func (s *Server) syncToResend(ctx context.Context, current *lists.Snapshot, changed bool) {
	syncer := resendsync.New(s.app.Contacts, s.db, s.resend, s.log)
	if !current.SyncsToResend() {
		if s.config.Resend.WebhookSecret != "" {
			syncer.FollowEventLog(ctx)
		}
		return
	}
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { syncer.Sync(ctx) })
	// A replica that has not seen the change yet queues no job for a newly synced list.
	// The reconciliation finds what it has missed, provided that it starts afterwards.
	if !changed || outbox.Sleep(ctx, lists.SeenEverywhereAfter) {
		syncer.ReconcileEvery(ctx, s.config.Resend.ReconcileEvery)
	}
}

// work runs the workers until ctx ends. After a restore they wait until the operator has finished it.
func (s *Server) work(ctx context.Context) {
	for logged := false; ; {
		err := s.app.RestoreGuard.Check(ctx)
		if err == nil {
			break
		}
		if errors.Is(err, store.ErrRestoring) && !logged {
			s.log.Warn("nothing is sent or synced: " + err.Error())
			logged = true
		}
		if !outbox.Sleep(ctx, 500*time.Millisecond) {
			return
		}
	}
	var working sync.WaitGroup
	for _, worker := range s.workers {
		working.Go(func() { worker(ctx) })
	}
	working.Wait()
}
