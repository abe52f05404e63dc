package outbox_test

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

const (
	urgent, routine, bulk store.JobKind = "urgent", "routine", "bulk"

	running, inHand = 2, 6
	grace           = 5 * time.Second
)

// rig is a queue in memory and a provider that notes its calls.
type rig struct {
	t    *testing.T
	wake chan struct{}
	// worker is the one that was started last.
	worker *outbox.Worker
	// answer plays the provider. Left nil, it takes everything at once.
	answer func(ctx context.Context, job uuid.UUID) *outbox.Failure
	// senderOf, if set, makes the jobs mail.
	senderOf func(job uuid.UUID) string
	// prepareTakes is how long it takes to turn the first claim into tasks.
	prepareTakes time.Duration
	// claimTakes is how long each claim takes.
	claimTakes time.Duration
	// settleLingers is how long after its commit a settle returns.
	settleLingers time.Duration

	mu    sync.Mutex
	jobs  []*store.Job
	away  bool
	calls []call
}

type call struct {
	job uuid.UUID
	at  time.Time
}

// withRig runs a test on a fake clock. It fails if a goroutine outlives the test.
func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, &rig{t: t, wake: make(chan struct{}, 1)}) })
}

// pass lets time go by, and the workers do all that is due.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func always(failure outbox.Failure) func(context.Context, uuid.UUID) *outbox.Failure {
	return func(context.Context, uuid.UUID) *outbox.Failure { return &failure }
}

// succeedAfter is a provider that needs some time, and whose outcome is unknown when cut off.
func succeedAfter(d time.Duration) func(context.Context, uuid.UUID) *outbox.Failure {
	return func(ctx context.Context, _ uuid.UUID) *outbox.Failure {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return &outbox.Failure{Verdict: outbox.Unavailable, OutcomeUnknown: true}
		}
	}
}

// start runs a worker until stop, which waits for it, or the end of the test.
func (r *rig) start() (stop func()) {
	worker := &outbox.Worker{
		Queue: r, Running: running, InHand: inHand, Wake: r.wake, Grace: grace, Log: slog.New(slog.DiscardHandler),
		PausesSenders: true,
		Sources: []outbox.Source{
			{Kind: urgent, JobsPerTask: 1, Prepare: r.prepare},
			{Kind: routine, JobsPerTask: 1, Prompt: true, Prepare: r.prepare},
			{Kind: bulk, JobsPerTask: 1, Background: true, Prepare: r.prepare},
		},
	}
	r.worker = worker
	ctx, cancel := context.WithCancel(context.Background())
	var run sync.WaitGroup
	run.Go(func() { worker.Run(ctx) })
	stop = func() {
		cancel()
		run.Wait()
	}
	r.t.Cleanup(stop)
	synctest.Wait()
	return stop
}

func (r *rig) add(kind store.JobKind, count int) (ids []uuid.UUID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range count {
		job := &store.Job{ID: uuid.New(), Kind: kind, State: store.Ready, CreatedAt: time.Now(), RunAt: time.Now()}
		r.jobs, ids = append(r.jobs, job), append(ids, job.ID)
	}
	return ids
}

func (r *rig) setAway(away bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.away = away
}

// left returns the jobs that are not done.
func (r *rig) left() (jobs []store.Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.jobs {
		jobs = append(jobs, *job)
	}
	return jobs
}

func (r *rig) called() []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func (r *rig) expect(calls, left int) {
	r.t.Helper()
	if gotCalls, gotLeft := len(r.called()), len(r.left()); gotCalls != calls || gotLeft != left {
		r.t.Fatalf("got %d calls and %d jobs left, want %d and %d", gotCalls, gotLeft, calls, left)
	}
}

func (r *rig) Now() time.Time { return time.Now() }

func (r *rig) Agenda(_ context.Context, now time.Time, _ ...string) *store.Agenda {
	agenda := &store.Agenda{At: now}
	for _, job := range r.left() {
		if job.State == store.Ready && job.RunAt.Sub(now) <= store.AgendaJobsAhead {
			agenda.DueKinds = append(agenda.DueKinds, job.Kind)
		}
		agenda.HasPausedMail = agenda.HasPausedMail || job.PausedSender != ""
	}
	return agenda
}

func (r *rig) Claim(_ context.Context, claim store.Claim) (claimed []*store.Job, err error) {
	time.Sleep(r.claimTakes)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.away {
		return nil, store.ErrUnavailable
	}
	slices.SortStableFunc(r.jobs, func(a, b *store.Job) int { return a.RunAt.Compare(b.RunAt) })
	order := slices.Clone(r.jobs)
	if claim.Probe || claim.PausedSender != "" {
		slices.SortStableFunc(order, func(a, b *store.Job) int { return cmp.Or(a.Tries-b.Tries, b.CreatedAt.Compare(a.CreatedAt)) })
	}
	for _, job := range order {
		due := job.State == store.Ready && !job.RunAt.Before(claim.From) && !job.RunAt.After(claim.Now) && job.Kind == claim.Kind
		if claim.PausedSender != "" {
			due = job.PausedSender == claim.PausedSender
		}
		if due && len(claimed) < claim.Limit {
			job.PausedSender = ""
			job.OutcomeUnknown = job.OutcomeUnknown || job.Lease != uuid.Nil
			job.Lease, job.RunAt, job.Tries = claim.Lease, claim.Until, job.Tries+1
			claimed = append(claimed, new(*job))
		}
	}
	return claimed, nil
}

func (r *rig) PausedSenders(context.Context) (senders []string, err error) {
	for _, job := range r.left() {
		if job.PausedSender != "" && !slices.Contains(senders, job.PausedSender) {
			senders = append(senders, job.PausedSender)
		}
	}
	return senders, nil
}

func (r *rig) ResumeSender(_ context.Context, sender string, limit int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.jobs {
		if job.PausedSender == sender && limit > 0 {
			job.PausedSender, job.RunAt = "", job.CreatedAt
			limit--
		}
	}
	return nil
}

func (r *rig) Renew(_ context.Context, jobs, leases []uuid.UUID, until time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.away {
		return store.ErrUnavailable
	}
	for _, job := range r.jobs {
		if slices.Contains(jobs, job.ID) && slices.Contains(leases, job.Lease) {
			job.RunAt = until
		}
	}
	return nil
}

func (r *rig) prepare(_ context.Context, jobs []*store.Job) (tasks []outbox.Task, err error) {
	r.mu.Lock()
	takes := r.prepareTakes
	r.prepareTakes = 0
	r.mu.Unlock()
	time.Sleep(takes)
	for _, job := range jobs {
		tasks = append(tasks, outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			Run:  func(ctx context.Context) outbox.Outcome { return r.run(ctx, job) },
			Settle: func(_ context.Context, outcome outbox.Outcome) error {
				defer time.Sleep(r.settleLingers)
				return r.settle(job, outcome)
			},
		})
		if task := &tasks[len(tasks)-1]; r.senderOf != nil {
			task.Sender, task.Recipient, task.QueuedAt = r.senderOf(job.ID), job.ID.String(), job.CreatedAt
		}
	}
	return tasks, nil
}

func (r *rig) run(ctx context.Context, job *store.Job) outbox.Outcome {
	r.mu.Lock()
	r.calls = append(r.calls, call{job.ID, time.Now()})
	r.mu.Unlock()
	if r.answer == nil {
		return outbox.Outcome{}
	}
	return outbox.Outcome{Failure: r.answer(ctx, job.ID)}
}

func (r *rig) settle(claimed *store.Job, outcome outbox.Outcome) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch i := slices.IndexFunc(r.jobs, func(job *store.Job) bool { return job.ID == claimed.ID }); {
	case r.away:
		return store.ErrUnavailable
	case i < 0:
	case outcome.Succeeded():
		r.jobs = slices.Delete(r.jobs, i, i+1)
	case r.jobs[i].Lease == claimed.Lease:
		outbox.Release(r.jobs[i], outcome, time.Now())
	}
	return nil
}
