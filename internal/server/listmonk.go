package server

import (
	"context"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/metrics"
	"github.com/assent-mail/assent/internal/outbox"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
)

func listmonkOptions(cfg *config.Config, version string) listmonk.Options {
	return listmonk.Options{URL: cfg.Listmonk.URL, APIKey: cfg.Listmonk.APIKey, UserAgent: "assent/" + version}
}

// syncToListmonk works on whichever lists name one at listmonk, until ctx ends.
func (s *Server) syncToListmonk(ctx context.Context) {
	options := listmonkOptions(s.config, s.version)
	options.Timed = func(took time.Duration, ok bool) { s.metrics.TimeProvider(metrics.Listmonk, took, ok) }
	client := listmonk.New(options)
	defer client.Close()
	targetsOf := func(current *lists.Snapshot) any { return listmonksync.TargetsOf(current) }
	s.app.Lists.RunWith(ctx, targetsOf, func(ctx context.Context, current *lists.Snapshot, changed bool) {
		if !current.SyncsToListmonk() {
			return
		}
		syncer := listmonksync.New(s.app.Members, s.db, client, s.log)
		var working sync.WaitGroup
		defer working.Wait()
		working.Go(func() { syncer.Sync(ctx) })
		// The first poll reconciles, which makes up for the jobs that other replicas did not queue before they saw the change.
		if !changed || outbox.Sleep(ctx, lists.SeenEverywhereAfter) {
			syncer.Poll(ctx)
		}
	})
}
