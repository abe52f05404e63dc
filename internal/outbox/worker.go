// Package outbox runs queued jobs: it leases them, runs a few at a time, retries with back-off,
// and probes a provider that is down or refuses a sender. It does not know what a job means.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const (
	// pollInterval bounds the delay of retries, and of jobs that another replica left.
	pollInterval = 500 * time.Millisecond
	// A task that waited this long for its turn is handed back, because the checks made for it are out of date.
	longestTurnWait = 2 * time.Second
	largestClaim    = 100
)

// Queue is the part of the store that a worker uses.
type Queue interface {
	store.Queue
	store.AgendaReader
	Now() time.Time
}

// Source is one kind of job, and how to turn it into tasks.
type Source struct {
	Kind store.JobKind
	// JobsPerTask is how many jobs one task can take.
	JobsPerTask int
	// Prompt says that jobs of this kind are announced on the worker's Wake.
	Prompt bool
	// Background says that nobody waits for these jobs, so they get only a part of the worker. Such a source comes last.
	Background bool
	// Prepare settles the jobs that need no task, and returns tasks for the rest.
	Prepare func(ctx context.Context, jobs []*store.Job) ([]Task, error)
}

// Task is one call to a provider.
type Task struct {
	// Jobs stay leased until the task is settled.
	Jobs []uuid.UUID
	// Sender tells the operator which setting the from address comes from.
	// Mail with the same Sender is paused together.
	Sender string
	// Recipient identifies the reader. It is empty for a batch.
	Recipient string
	// QueuedAt is when the task's mail was asked for, or the last one of a batch.
	QueuedAt time.Time
	// Run makes the call.
	Run func(ctx context.Context) Outcome
	// Settle stores the outcome. It is repeated while the database is unavailable.
	Settle func(ctx context.Context, outcome Outcome) error
}

// Worker runs the jobs that share one provider.
type Worker struct {
	Queue Queue
	// Sources are in order of priority.
	Sources []Source
	// Running limits the tasks that call the provider at once.
	// InHand limits all claimed tasks, including those that wait to run or to be settled.
	Running, InHand int
	Wake            <-chan struct{}
	// WakeBackground is Wake for the background source.
	WakeBackground <-chan struct{}
	// Grace is how long running tasks may go on once the worker is told to stop.
	Grace time.Duration
	Log   *slog.Logger
	// PausesSenders is set on the one worker of a process that looks after all jobs which wait for a sender.
	PausesSenders bool

	gate       gate
	senders    senders
	intake     intake
	leases     leases
	background backgroundShare
	turns      chan struct{}
	ended      chan struct{}
	tasks      sync.WaitGroup
	// handedBack says that a job may be due behind the cursors.
	handedBack atomic.Bool
	// probes counts the running probes. Other tasks do not count, so one that
	// has hung since before the outage delays no probe.
	probes atomic.Int64
}

// cursor is what the worker knows of a source between two polls.
type cursor struct {
	mayHaveJobs bool
	// from lets a claim skip the index entries of finished jobs, which PostgreSQL keeps until a vacuum.
	from time.Time
}

// Run works until ctx ends, then settles the tasks that it has claimed.
func (w *Worker) Run(ctx context.Context) {
	w.turns, w.ended = make(chan struct{}, w.Running), make(chan struct{}, 1)
	w.background.open(w.Running, w.InHand)
	finishing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { w.leases.keep(finishing, w.Queue, w.Log) })
	if w.PausesSenders {
		background.Go(func() { w.watchPausedSenders(ctx) })
	}

	w.intake.open(ctx, finishing)
	w.claimUntilDone(ctx, finishing)
	w.intake.close()

	grace := time.AfterFunc(w.Grace, giveUp)
	w.tasks.Wait()
	grace.Stop()
	giveUp()
	background.Wait()
}

func (w *Worker) claimUntilDone(ctx, finishing context.Context) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	everything := slices.Repeat([]cursor{{mayHaveJobs: true}}, len(w.Sources))
	cursors := slices.Clone(everything)
	// After a source that has no more jobs, the next gets its turn before any poll.
	// With slow claims, polls would otherwise keep starting over, and the last sources would never be reached.
	movingOn := false
	for ctx.Err() == nil {
		if !movingOn {
			select {
			case <-poll.C:
				w.poll(ctx, cursors)
			default:
				if w.handedBack.Swap(false) {
					copy(cursors, everything)
				}
			}
		}
		next := slices.IndexFunc(cursors, func(c cursor) bool { return c.mayHaveJobs })
		tried := w.claimNext(ctx, finishing, cursors, next)
		if movingOn = tried && next >= 0 && !cursors[next].mayHaveJobs; tried {
			continue
		}
		select {
		case <-ctx.Done():
		case <-w.ended:
		case <-poll.C:
			w.poll(ctx, cursors)
		case <-w.Wake:
			for i, source := range w.Sources {
				cursors[i].mayHaveJobs = cursors[i].mayHaveJobs || source.Prompt
			}
		case <-w.WakeBackground:
			cursors[len(cursors)-1].mayHaveJobs = true
		}
	}
}

// poll starts each source over from its oldest job. Asking the agenda first saves an idle worker all claims.
func (w *Worker) poll(ctx context.Context, cursors []cursor) {
	agenda := w.Queue.Agenda(ctx, w.Queue.Now())
	for i, source := range w.Sources {
		cursors[i] = cursor{mayHaveJobs: cursors[i].mayHaveJobs || agenda.MayHaveDue(source.Kind)}
	}
}

// claimNext claims from the first source that may have jobs, which is -1 if none may. It reports whether it tried.
func (w *Worker) claimNext(ctx, finishing context.Context, cursors []cursor, next int) bool {
	open, probing := w.gate.state(time.Now())
	inHand := w.leases.tasks()
	if open && inHand < w.InHand && w.probes.Load() == 0 {
		if sender := w.senders.takeProbe(time.Now()); sender != "" {
			w.probeSender(ctx, finishing, sender)
			return true
		}
	}
	room, inBackground := w.InHand-inHand, next >= 0 && w.Sources[next].Background
	if inBackground {
		w.intake.setBehind(false) // All that should go before new mail has been claimed.
		room = min(room, w.background.room())
	}
	if next < 0 || !open || room <= 0 || probing && w.probes.Load() > 0 {
		w.intake.setBehind(next >= 0 && !inBackground)
		return false
	}
	source, cursor := w.Sources[next], &cursors[next]
	limit := min(room*source.JobsPerTask, largestClaim)
	if probing {
		limit = 1
	}

	// A claim that is cut off may still commit, and its jobs would then come back with an unknown outcome.
	claiming, cancel := context.WithTimeout(finishing, LeaseTime)
	defer cancel()
	now := w.Queue.Now()
	claim := store.Claim{
		Kind: source.Kind, From: cursor.from, Now: now, Limit: limit,
		Lease: uuid.New(), Until: now.Add(LeaseTime), Probe: probing,
	}
	jobs, err := w.Queue.Claim(claiming, claim)
	cursor.mayHaveJobs = len(jobs) == limit
	for _, job := range jobs {
		if !probing && job.Tries == 1 && job.CreatedAt.After(cursor.from) {
			cursor.from = job.CreatedAt
		}
	}
	// If the database was unavailable for longer than a lease, we claim our own running jobs again, and they
	// have OutcomeUnknown set. A job of ours without it was released by a task that is about to end.
	jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.OutcomeUnknown && w.leases.holds(job.ID) })

	var tasks []Task
	if err == nil && len(jobs) > 0 {
		tasks, err = source.Prepare(claiming, jobs)
	}
	if err != nil {
		cursor.mayHaveJobs = false
		w.Log.Error("outbox: taking jobs failed", "kind", source.Kind, "error", err)
	}
	if cursor.mayHaveJobs && !inBackground {
		w.intake.setBehind(true)
	}
	w.start(ctx, finishing, tasks, &claim, probing)
	return true
}

func (w *Worker) start(ctx, finishing context.Context, tasks []Task, claim *store.Claim, probing bool) {
	for _, task := range tasks {
		w.leases.add(task.Jobs, claim.Lease)
		if probing {
			w.probes.Add(1)
		}
		if w.isBackground(claim) {
			w.background.inHand.Add(1)
		}
		w.tasks.Go(func() { w.work(ctx, finishing, task, claim, probing) })
	}
}

func (w *Worker) work(ctx, finishing context.Context, task Task, claim *store.Claim, isProbe bool) {
	outcome := w.runInTurn(ctx, finishing, task, claim)
	// The outcome is worth storing even when the grace has run out.
	err := task.Settle(context.WithoutCancel(ctx), outcome)
	for errors.Is(err, store.ErrUnavailable) && Sleep(finishing, pollInterval) {
		err = task.Settle(context.WithoutCancel(ctx), outcome)
	}
	if err != nil {
		w.Log.Error("outbox: storing an outcome failed; the job runs again when its lease ends",
			"event_id", task.Jobs[0], "error", err)
	}
	w.leases.remove(task.Jobs, claim.Lease)
	if isProbe {
		w.probes.Add(-1)
	}
	if w.isBackground(claim) {
		w.background.inHand.Add(-1)
	}
	if outcome.DecidedLocally && outcome.Is(Paused) && w.Queue.Now().Sub(task.QueuedAt) < newMailAge {
		w.senders.noteNewMail(task.Sender) // A probe can find the mail only now that it is settled.
	}
	if !outcome.Succeeded() {
		w.handedBack.Store(true)
	}
	select {
	case w.ended <- struct{}{}:
	default:
	}
}

func (w *Worker) runInTurn(ctx, finishing context.Context, task Task, claim *store.Claim) Outcome {
	asked := time.Now()
	if w.isBackground(claim) {
		w.background.turns <- struct{}{}
		defer func() { <-w.background.turns }()
	}
	w.turns <- struct{}{}
	defer func() { <-w.turns }()
	now := time.Now()
	if open, _ := w.gate.state(now); !open || ctx.Err() != nil || now.Sub(asked) > longestTurnWait {
		return Outcome{Untried: true}
	}
	// After a stall the lease may end before its first renewal, and another worker would run the jobs too.
	if claim.Until.Sub(w.Queue.Now()) < renewInterval {
		return Outcome{Untried: true}
	}
	probesSender := claim.PausedSender != "" && claim.PausedSender == task.Sender
	if pause := w.senders.pauseOf(task.Sender); pause != nil && !probesSender {
		return Outcome{DecidedLocally: true, Failure: pause}
	}
	outcome := task.Run(finishing)
	outcome.took = time.Since(now)
	if outcome.Untried || outcome.DecidedLocally {
		return outcome
	}
	if outcome.Failure != nil && task.Sender != "" {
		outcome.Failure = w.senders.observeFailure(task, *outcome.Failure, probesSender, time.Now())
	}
	w.gate.observe(outcome, time.Now())
	if outcome.Failure == nil {
		resume := w.senders.observeSuccess(task)
		if resume {
			w.resumeSender(finishing, task.Sender)
		}
	}
	return outcome
}

// Sleep waits for d or until ctx ends, and reports whether the whole time passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
