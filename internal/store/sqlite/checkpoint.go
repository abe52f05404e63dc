package sqlite

import (
	"context"
	"database/sql"
	"time"
)

const (
	// checkpointPages is 16 MB of log, so that a page that changes often is copied only once.
	checkpointPages    = 4000
	checkpointInterval = 50 * time.Millisecond
)

// checkpointer copies the log into the database beside the writer, which would
// otherwise stop to do it. If it fails or falls behind, the writer still does.
type checkpointer struct {
	pool      *sql.DB
	committed chan struct{}
	stop      context.CancelFunc
	stopped   chan struct{}
}

func (d *driver) startCheckpoints(pool *sql.DB) {
	ctx, stop := context.WithCancel(context.Background())
	d.checkpoints = checkpointer{pool, make(chan struct{}, 1), stop, make(chan struct{})}
	go func() {
		defer close(d.checkpoints.stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-d.checkpoints.committed:
				d.checkpointIfDue()
			}
			select {
			case <-ctx.Done():
			case <-time.After(checkpointInterval):
			}
		}
	}()
}

func (d *driver) checkpointIfDue() {
	c := &d.checkpoints
	if c.run("NOOP") < checkpointPages {
		return
	}
	// SQLite flushes the database only after a pass during which nothing was
	// committed. Each pass is shorter than the last, so one of these mostly is.
	for range 4 {
		c.run("PASSIVE")
	}
	// The log starts over only once all of it has been copied, so the writer waits for the last few pages.
	d.writing <- struct{}{}
	defer func() { <-d.writing }()
	c.run("PASSIVE")
}

// run returns how many pages of the log are still to be copied.
func (c *checkpointer) run(mode string) int {
	var logged, copied int
	_ = c.pool.QueryRow(`PRAGMA wal_checkpoint(`+mode+`)`).Scan(new(bool), &logged, &copied)
	return logged - copied
}

func (c *checkpointer) notify() {
	select {
	case c.committed <- struct{}{}:
	default:
	}
}

func (c *checkpointer) close() error {
	c.stop()
	<-c.stopped
	return c.pool.Close()
}
