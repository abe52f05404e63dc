package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// addWorkers chooses what runs beside the requests, each until its context ends.
func (s *Server) addWorkers(ctx context.Context) error {
	s.workers = append(s.workers, s.app.Maintenance(s.log).Run)
	if s.config.Syncs() {
		p := resendsync.New(s.app.Contacts, s.db, s.resend, s.log)
		s.workers = append(s.workers, p.Sync, func(ctx context.Context) {
			p.ReconcileEvery(ctx, s.config.Resend.ReconcileEvery)
		})
	}
	return errors.Join(s.addMailWorkers(), s.addHooks(ctx))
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
