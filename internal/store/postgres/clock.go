package postgres

import (
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// clockLife is how soon a reading is taken again. An idle server reads its agenda about this often.
const clockLife = 500 * time.Millisecond

// clock is the database's. Between two readings it goes on by our monotonic clock, so setting this machine's changes nothing.
type clock struct {
	mu sync.Mutex
	// shown is the database's time at takenAt.
	shown, takenAt time.Time
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shown.Add(time.Since(c.takenAt))
}

func (c *clock) isStale() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.takenAt) > clockLife
}

// queueReading has a batch read the database's time, which is there once the batch has run.
func (c *clock) queueReading(batch *pgx.Batch) *time.Time {
	reading, asked := new(time.Time), time.Now()
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error {
		if err := row.Scan(reading); err != nil {
			return err
		}
		c.set(*reading, asked)
		return nil
	})
	return reading
}

// set keeps a time that fits the reading. A reply that was held up would otherwise set the clock back, and make a lease look longer.
func (c *clock) set(reading, asked time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.shown, c.takenAt = c.shown.Add(now.Sub(c.takenAt)), now
	if ahead := c.shown.Sub(reading); ahead < 0 || ahead > now.Sub(asked) {
		c.shown = reading.UTC()
	}
}
