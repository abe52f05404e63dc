package outbox

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const (
	// pausedSendersInterval bounds how long the paused mail of a replica that died goes unprobed.
	pausedSendersInterval = 5 * time.Second
	// resumeSize keeps the write short. If more mail waits, the next probe finds it at once.
	resumeSize = 1000
)

// watchPausedSenders takes over the pauses that other processes began, until ctx ends.
func (w *Worker) watchPausedSenders(ctx context.Context) {
	for wait := time.Duration(0); Sleep(ctx, wait); wait = pausedSendersInterval {
		if !w.Queue.Agenda(ctx, w.Queue.Now()).MayHavePausedMail() {
			continue
		}
		reading, cancel := context.WithTimeout(ctx, pausedSendersInterval)
		names, err := w.Queue.PausedSenders(reading)
		cancel()
		if err != nil && ctx.Err() == nil {
			w.Log.Warn("outbox: looking for paused mail failed", "error", err)
		}
		w.senders.noteWaitingMail(names)
	}
}

// probeSender tries one of the mails that wait for a sender.
func (w *Worker) probeSender(ctx, finishing context.Context, name string) {
	claiming, cancel := context.WithTimeout(finishing, LeaseTime)
	defer cancel()
	claim := store.Claim{PausedSender: name, Limit: 1, Lease: uuid.New(), Until: w.Queue.Now().Add(LeaseTime)}
	jobs, err := w.Queue.Claim(claiming, claim)
	if err != nil || len(jobs) == 0 {
		// After an error, watchPausedSenders finds the mail again.
		w.senders.noteNoWaitingMail(name)
		return
	}
	source := slices.IndexFunc(w.Sources, func(source Source) bool { return source.Kind == jobs[0].Kind })
	tasks, err := w.Sources[source].Prepare(claiming, jobs)
	if err != nil {
		w.Log.Error("outbox: taking jobs failed", "kind", jobs[0].Kind, "error", err)
	}
	// If the settings have given the mail another sender, the pause no longer applies to it.
	if len(tasks) > 0 && tasks[0].Sender != name {
		w.resumeSender(finishing, name)
	}
	w.start(ctx, finishing, tasks, &claim, true)
}

func (w *Worker) resumeSender(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, LeaseTime)
	defer cancel()
	if err := w.Queue.ResumeSender(ctx, name, resumeSize); err != nil {
		w.Log.Warn("outbox: resuming paused mail failed, and will be tried again", "error", err)
	}
	w.handedBack.Store(true)
}
