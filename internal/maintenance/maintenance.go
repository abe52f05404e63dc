// Package maintenance runs background tasks a little at a time, so that requests go on beside them.
package maintenance

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/txn"
)

// Scheduler runs each task when it is due.
type Scheduler struct {
	Commits *txn.Runner
	Log     *slog.Logger
	Tasks   []*Task
}

const (
	// BatchSize keeps a step short, so that requests go on beside it.
	BatchSize        = 200
	tick             = 500 * time.Millisecond
	restAfterFailure = 5 * time.Second
)

// Task is periodic background work. Any replica may run it, and several at once do no harm.
type Task struct {
	// Name is also the key of the entry that stores the task's position.
	Name  string
	Every time.Duration
	// Step does one batch, advances the position if the task uses one, and reports whether there is more.
	Step func(context.Context, *Position) (more bool, err error)

	position, saved Position
	loaded          bool
	due             time.Time
}

// Position is how far a task has got.
type Position struct {
	At time.Time `json:"at,omitzero"`
	ID uuid.UUID `json:"id,omitzero"`
}

// Run runs the tasks until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	for {
		start, more := time.Now(), false
		for _, task := range s.Tasks {
			more = s.runIfDue(ctx, task) || more
		}
		rest := tick
		if more { // a backlog gets at most half of the time
			rest = time.Since(start)
		}
		if !outbox.Sleep(ctx, rest) {
			return
		}
	}
}

func (s *Scheduler) runIfDue(ctx context.Context, task *Task) (more bool) {
	began := s.Commits.Now()
	// A wait longer than any that we set means that the clock was ahead, so the task runs now.
	if wait := task.due.Sub(began); wait > 0 && wait <= max(task.Every, restAfterFailure) {
		return false
	}
	stepping, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	more, err := s.step(stepping, task)
	switch {
	case err != nil && ctx.Err() == nil:
		s.Log.Warn(task.Name+" failed, and will be tried again", "error", err)
		task.due = s.Commits.Now().Add(max(task.Every, restAfterFailure))
	case !more:
		task.due = began.Add(task.Every)
	}
	return more && err == nil
}

func (s *Scheduler) step(ctx context.Context, task *Task) (more bool, err error) {
	if !task.loaded {
		if err := s.Commits.LoadEntry(ctx, task.Name, &task.position); err != nil {
			return false, err
		}
		task.saved, task.loaded = task.position, true
	}
	// A position in the future is from a clock that was fast, and would skip what is due now.
	if consent.IsFuture(task.position.At, s.Commits.Now()) {
		task.position = Position{}
	}
	more, err = task.Step(ctx, &task.position)
	// The stored position only saves some reading after a restart, so we seldom write it.
	if err == nil && task.position.At.Sub(task.saved.At).Abs() > time.Hour {
		task.saved, err = task.position, s.Commits.SaveEntry(ctx, task.Name, task.position)
	}
	return more, err
}
