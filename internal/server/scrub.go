package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

const (
	scrubInterval = 500 * time.Millisecond
	// A try that runs into a reader blocks writes for a moment, so retries back off to this interval.
	maxScrubPause = 5 * time.Second
	// scrubTimeout is how long a process that is ending waits for readers.
	scrubTimeout = 2 * time.Second

	scrubUnfinished = "erased data is gone from the tables, but not yet from SQLite's files; the server clears those as soon as it can"
)

// scrubErased clears erased people from the database's files until ctx ends, so that no erasure waits for that.
// It also finishes what a crash or a command has left.
func (s *Server) scrubErased(ctx context.Context) {
	lastGood, warned := time.Now(), false
	for rest := time.Duration(0); outbox.Sleep(ctx, rest); {
		began := time.Now()
		err := s.db.Scrub(ctx)
		if err == nil {
			// Each scrub reads the whole file, so a stream of erasures gets at most half of the time.
			lastGood, warned, rest = time.Now(), false, max(scrubInterval, time.Since(began))
			continue
		}
		rest = min(max(2*rest, scrubInterval), maxScrubPause)
		if !warned && ctx.Err() == nil && time.Since(lastGood) > time.Minute {
			s.log.Warn(scrubUnfinished, "error", err)
			warned = true
		}
	}
}

// finishScrub is for a process that is about to end, as there may be no other to do it.
func finishScrub(ctx context.Context, db store.Eraser, log *slog.Logger) {
	err := db.Scrub(ctx)
	for deadline := time.Now().Add(scrubTimeout); err != nil && time.Now().Before(deadline); {
		if !outbox.Sleep(ctx, 100*time.Millisecond) {
			break
		}
		err = db.Scrub(ctx)
	}
	if err != nil {
		log.Warn(scrubUnfinished, "error", err)
	}
}
