package backup

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	tick = 500 * time.Millisecond
	// lookEvery is how soon we notice that backups were deleted from the folder.
	lookEvery = time.Minute
	// retryAfter keeps a backup that fills the disk from doing so all the time.
	retryAfter = 10 * time.Minute
)

// Schedule takes a backup whenever the newest in the folder is too old, so a restart neither skips nor adds one.
type Schedule struct {
	Config *config.Config
	// DatabaseID tells this database's backups from another's.
	DatabaseID string
	LogFile    *LogFile
	// Checkpoint ties the database, as it is now, to the recovery log.
	Checkpoint func(context.Context) error
	Now        func() time.Time
	Log        *slog.Logger

	mu     sync.Mutex
	status Status
}

// Status is what the operator needs to know of the backups.
type Status struct {
	// Last is zero if there is no backup.
	Last time.Time
	// Overdue says that a backup should have followed the last one by now.
	Overdue bool
	// Problem is why the latest try failed, or why the recovery log cannot be written.
	Problem error
}

// Status touches no file, so it answers even if the folder does not.
func (s *Schedule) Status() Status {
	s.mu.Lock()
	status := s.status
	s.mu.Unlock()
	every := s.Config.Backup.Every
	status.Overdue = !status.Last.IsZero() && s.Now().Sub(status.Last) > every+max(every/2, time.Minute)
	if status.Problem == nil {
		status.Problem = s.LogFile.Problem()
	}
	return status
}

// Run keeps to the schedule until ctx ends. For PostgreSQL it only looks after the recovery log.
func (s *Schedule) Run(ctx context.Context) {
	var looked time.Time
	var rest time.Duration
	for checkpointed := false; ; {
		_ = s.LogFile.Flush() // Status reports a failure.
		switch now := s.Now(); {
		case now.Sub(looked).Abs() < rest:
		case s.Config.SchedulesBackups():
			looked, rest = now, s.backUpIfDue(ctx, now)
		case !checkpointed:
			looked, rest = now, lookEvery
			checkpointed = s.Checkpoint(ctx) == nil
		}
		if !outbox.Sleep(ctx, tick) {
			return
		}
	}
}

// backUpIfDue returns how long to rest.
func (s *Schedule) backUpIfDue(ctx context.Context, now time.Time) time.Duration {
	every := s.Config.Backup.Every
	last, err := s.newest(now)
	if err == nil && now.Sub(last) >= every {
		s.setStatus(Status{Last: last, Problem: s.Status().Problem})
		err = s.backUp(ctx, now)
		last, _ = s.newest(now) // The folder could be read a moment ago.
	}
	if ctx.Err() != nil {
		return 0
	}
	s.setStatus(Status{Last: last, Problem: err})
	if err != nil {
		s.Log.Error("the scheduled backup failed, and will be tried again", "error", err)
		return min(every, retryAfter)
	}
	return min(last.Add(every).Sub(now), lookEvery)
}

func (s *Schedule) backUp(ctx context.Context, now time.Time) error {
	folder := s.folder()
	if err := os.MkdirAll(folder.dir, 0o700); err != nil {
		return err
	}
	// A backup is worth having even if these fail.
	problem := errors.Join(folder.removeAbandoned(), s.Checkpoint(ctx))
	file := folder.path(now)
	key, err := Take(ctx, s.Config, file)
	if err == nil && key.IsOnlyHere() {
		err = key.CopyTo(file + KeySuffix)
	}
	if err != nil {
		return err
	}
	s.Log.Info("wrote and checked a backup", "file", file)
	return errors.Join(problem, folder.prune(now, s.Config.Backup.Keep))
}

func (s *Schedule) folder() folder { return folder{s.Config.Backup.Dir, s.DatabaseID} }

func (s *Schedule) newest(now time.Time) (time.Time, error) {
	times, err := s.folder().list(now)
	if len(times) == 0 {
		return time.Time{}, err
	}
	return times[0], err
}

func (s *Schedule) setStatus(status Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}
