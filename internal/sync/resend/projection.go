// Package projection keeps Resend in step with the ledger: it makes the
// requests that package contact calls for, takes in Resend's webhooks, and
// reconciles the two for whatever those missed.
package resend

import (
	"context"
	"fmt"
	"log/slog"
	stdsync "sync"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
)

const (
	// contactsAtOnce fills Resend's rate at half a second a request.
	contactsAtOnce = 5
	// grace is how long a request may go on after the server is told to stop.
	grace = 5 * time.Second
)

// Syncer is the service's lists at one Resend account.
type Syncer struct {
	contacts *sync.Contacts
	queue    outbox.Queue
	client   *resend.Client
	catalog  catalog
	log      *slog.Logger
}

// New does no I/O. The client is the one that mail uses too, so that they share its rate limit.
func New(contacts *sync.Contacts, queue outbox.Queue, client *resend.Client, log *slog.Logger) *Syncer {
	return &Syncer{
		contacts: contacts, queue: queue, client: client, log: log,
		catalog: catalog{contacts: contacts, client: client, reading: make(chan struct{}, 1)},
	}
}

// Sync runs the jobs of contacts until ctx ends. Opt-outs have a worker of
// their own, so that they never wait for a place behind opt-ins, and so has an import's backlog.
func (p *Syncer) Sync(ctx context.Context) {
	if err := p.contacts.RequeueFailed(ctx); err != nil && ctx.Err() == nil {
		p.log.Error("reviving failed syncs failed", "error", err)
	}
	syncing := func(job *store.Job) outbox.Task { return p.syncTask(ctx, job) }
	optOuts := p.worker(source(store.OptOutJob, syncing), source(store.EraseContactJob, p.eraseTask))
	optIns := p.worker(source(store.OptInJob, syncing))
	backlog := p.unhurriedWorker(source(store.ImportedOptOutJob, syncing), source(store.ImportedJob, syncing), source(store.UnclearJob, syncing))
	bulk := p.unhurriedWorker(source(store.BulkJob, func(job *store.Job) outbox.Task { return p.bulkTask(ctx, job) }))
	var workers stdsync.WaitGroup
	for _, run := range []func(context.Context){optOuts.Run, optIns.Run, backlog.Run, bulk.Run, p.gather} {
		workers.Go(func() { run(ctx) })
	}
	workers.Wait()
}

// targetsStamp is stored with long work, to tell later whether the lists' topics or segments have changed since.
func (p *Syncer) targetsStamp() string { return fmt.Sprint(p.contacts.Targets) }

func (p *Syncer) worker(sources ...outbox.Source) *outbox.Worker {
	return &outbox.Worker{
		Queue: p.queue, Sources: sources, Running: contactsAtOnce, InHand: contactsAtOnce,
		Wake: p.contacts.Commits.Queued(sources[0].Kind), Grace: grace, Log: p.log,
	}
}

func source(kind store.JobKind, task func(*store.Job) outbox.Task) outbox.Source {
	return outbox.Source{Kind: kind, JobsPerTask: 1, Prompt: true, Prepare: func(_ context.Context, jobs []*store.Job) (tasks []outbox.Task, _ error) {
		for _, job := range jobs {
			tasks = append(tasks, task(job))
		}
		return tasks, nil
	}}
}

// ownFailure is for trouble on our side, which is tried again like any other.
func ownFailure(err error) *outbox.Failure {
	if err == nil {
		return nil
	}
	return &outbox.Failure{Verdict: outbox.Unavailable, Reason: mail.Scrub(err.Error())}
}

// once makes one call on a turn of its own.
func once(ctx context.Context, client *resend.Client, priority resend.Priority, call func(*resend.Turn) *outbox.Failure) *outbox.Failure {
	turn, err := client.Turn(ctx, priority)
	if err != nil {
		return ownFailure(err)
	}
	return call(turn)
}
