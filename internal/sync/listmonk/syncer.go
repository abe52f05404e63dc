package listmonk

import (
	"context"
	"log/slog"
	stdsync "sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
)

const (
	// atOnce leaves most of listmonk's database connections to its campaigns.
	atOnce = 4
	// grace is how long a request may go on after the server is told to stop.
	grace = 5 * time.Second
)

// Syncer runs the jobs that Members has queued.
type Syncer struct {
	members *Members
	queue   outbox.Queue
	client  *listmonk.Client
	catalog catalog
	log     *slog.Logger
}

// New makes a syncer without any I/O.
func New(members *Members, queue outbox.Queue, client *listmonk.Client, log *slog.Logger) *Syncer {
	return &Syncer{members: members, queue: queue, client: client, log: log, catalog: catalog{members: members, client: client}}
}

// Sync runs the subscribers' jobs until ctx ends. Opt-outs have a worker of their own, so that they wait behind nothing.
func (s *Syncer) Sync(ctx context.Context) {
	syncing := func(job *store.Job) outbox.Task { return s.syncTask(ctx, job) }
	optOuts := s.worker(sync.Source(store.ListmonkOptOutJob, syncing), sync.Source(store.ListmonkEraseJob, s.eraseTask))
	optIns := s.worker(sync.Source(store.ListmonkOptInJob, syncing), sync.Source(store.ListmonkImportedJob, syncing))
	var workers stdsync.WaitGroup
	workers.Go(func() { optOuts.Run(ctx) })
	workers.Go(func() { optIns.Run(ctx) })
	workers.Wait()
}

// ReadyJobs implements sync.Syncer.
func (s *Syncer) ReadyJobs(ctx context.Context) ([]uuid.UUID, error) {
	return sync.ReadyJobs(ctx, s.members.Store, store.ListmonkKinds)
}

func (s *Syncer) worker(sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: s.queue, Sources: sources, Running: atOnce, InHand: atOnce,
		Wake: s.members.Commits.Queued(sources[0].Kind), Grace: grace, Log: s.log,
	}
}
