package sqlstore

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// probeBytes is more than a commit of many signups writes, so a probe does not pass where those would fail.
const probeBytes = 256 << 10

// watchedDriver notices when the database fails to take a write. On a full disk it still answers reads.
type watchedDriver struct {
	Driver
	// writeFailed is cleared only by a probe: other transactions may succeed by having nothing to write.
	writeFailed atomic.Bool
	// writes counts those that have ended, also in an error, as they may still have committed.
	writes atomic.Uint64
}

// Write stores an operator's audit line first, so that a crash between the two cannot leave a change without one.
func (d *watchedDriver) Write(ctx context.Context, query Query) error {
	if err := d.storeAuditLine(ctx); err != nil {
		return err
	}
	return d.watch(ctx, d.Driver.Write(ctx, query))
}

func (d *watchedDriver) Transact(
	ctx context.Context, locks []string, loads []Query, decide func(time.Time) (Changes, error),
) error {
	return d.watch(ctx, d.Driver.Transact(ctx, locks, loads, decide))
}

func (d *watchedDriver) watch(ctx context.Context, err error) error {
	d.writes.Add(1)
	if errors.Is(err, store.ErrUnavailable) && ctx.Err() == nil {
		d.writeFailed.Store(true)
	}
	return err
}

// Ping implements store.Store. After a write has failed it makes one of its own,
// because a load balancer sends no others to a server that is not ready.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.driver.CheckSpace(); err != nil {
		return err
	}
	if !s.driver.writeFailed.Load() {
		// It locks no row, but a read-only server refuses it. An idle replica has no write by which to notice one.
		return s.driver.Read(ctx, Query{SQL: `SELECT 1 FROM data_key WHERE false ` + s.driver.Dialect().Lock})
	}
	if err := s.probe(ctx); err != nil {
		return err
	}
	s.driver.writeFailed.Store(false)
	return nil
}

// probe writes a row and deletes it again, in one transaction.
func (s *Store) probe(ctx context.Context) error {
	const name = "write probe"
	// PostgreSQL would compress a pattern to almost nothing.
	filler := make([]byte, probeBytes/2)
	rand.Read(filler)
	steps := []Query{
		{SQL: `INSERT INTO marks (name, value) VALUES ($1, $2)`, Args: []any{name, hex.EncodeToString(filler)}},
		{SQL: `DELETE FROM marks WHERE name = $1`, Args: []any{name}},
	}
	return s.driver.Transact(ctx, nil, nil, func(time.Time) (Changes, error) { return Changes{Deletions: steps}, nil })
}
