package resend

import (
	"context"
	"fmt"
	"log/slog"
	stdsync "sync"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const (
	// contactsAtOnce is enough to use Resend's whole rate limit when a request takes half a second.
	contactsAtOnce = 5
	// grace is how long a request may go on after the server is told to stop.
	grace = 5 * time.Second
)

// Syncer runs the jobs that Contacts has queued.
type Syncer struct {
	contacts *Contacts
	queue    outbox.Queue
	client   *resend.Client
	// settings are the targets as they were when the syncer was made. Other targets need another syncer.
	settings contact.Targets
	catalog  catalog
	events   *eventLog
	log      *slog.Logger
}

// New makes a syncer without any I/O. Pass the client that mail uses too, so that they share its rate limit.
func New(contacts *Contacts, queue outbox.Queue, client *resend.Client, log *slog.Logger) *Syncer {
	targets := contacts.Targets()
	s := &Syncer{
		contacts: contacts, queue: queue, client: client, settings: targets, log: log,
		catalog: catalog{contacts: contacts, client: client, settings: targets, reading: make(chan struct{}, 1)},
	}
	s.events = newEventLog(s)
	return s
}

// Sync runs the jobs of contacts until ctx ends. Opt-outs, opt-ins and an
// import's backlog each have a worker of their own, so that the more urgent never wait behind the less.
func (s *Syncer) Sync(ctx context.Context) {
	if err := s.contacts.RequeueFailed(ctx); err != nil && ctx.Err() == nil {
		s.log.Error("reviving failed syncs failed", "error", err)
	}
	_, _ = s.events.position(ctx) // This stores where the event log begins. Its first pass reports any error.
	syncing := func(job *store.Job) outbox.Task { return s.syncTask(ctx, job) }
	optOuts := s.worker(sync.Source(store.OptOutJob, syncing), sync.Source(store.EraseContactJob, s.eraseTask))
	optIns := s.worker(sync.Source(store.OptInJob, syncing))
	backlog := s.worker(
		sync.Source(store.ImportedOptOutJob, syncing), sync.Source(store.ImportedJob, syncing), sync.Source(store.UnclearJob, syncing))
	bulk := s.worker(sync.Source(store.BulkJob, func(job *store.Job) outbox.Task { return s.bulkTask(ctx, job) }))
	var workers stdsync.WaitGroup
	for _, run := range []func(context.Context){
		optOuts.Run, optIns.Run, backlog.Run, bulk.Run, s.queueBulkRounds, s.FollowEventLog,
	} {
		workers.Go(func() { run(ctx) })
	}
	workers.Wait()
}

// FollowEventLog handles the events whose webhooks were lost, until ctx ends. Sync includes it.
// It needs no synced list, since Assent's own mail bounces too.
func (s *Syncer) FollowEventLog(ctx context.Context) { s.events.follow(ctx) }

// targetsStamp is stored with long work, to tell later whether the lists' topics or segments have changed since.
func (s *Syncer) targetsStamp() string { return fmt.Sprint(s.settings) }

func (s *Syncer) worker(sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: s.queue, Sources: sources, Running: contactsAtOnce, InHand: contactsAtOnce,
		Wake: s.contacts.Commits.Queued(sources[0].Kind), Grace: grace, Log: s.log,
	}
}

// once waits for room under the rate limit, and then makes one call.
func once(
	ctx context.Context, client *resend.Client, priority resend.Priority, call func(*resend.Turn) *outbox.Failure,
) *outbox.Failure {
	turn, err := client.Turn(ctx, priority)
	if err != nil {
		return sync.OwnFailure(err)
	}
	return call(turn)
}
