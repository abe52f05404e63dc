package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Every statement here finds a few rows by an index. Saying so keeps a plan
// that was made while a table was small from scanning it once it has grown.
// Compiling a statement, or starting workers for it, would take many times as long as running it.
const planByIndex = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true), set_config('enable_bitmapscan', 'off', true), set_config('enable_material', 'off', true),
	set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
	set_config('plan_cache_mode', 'force_generic_plan', true)`

// A frozen replica loses its locks before those who wait for them give up.
const planAndLimitWaits = planByIndex + `,
	set_config('idle_in_transaction_session_timeout', '3s', true), set_config('lock_timeout', '5s', true)`

type driver struct {
	pool       *pgxpool.Pool
	schema     *schema
	clock      clock
	statements sync.Map // *sqlstore.Shape → string
}

func (d *driver) Dialect() sqlstore.Dialect {
	return sqlstore.Dialect{
		InTexts: `= ANY(%s)`, InBytes: `= ANY(%s)`, InQuery: `= ANY(ARRAY(%s))`,
		// A plain join offers the planner a walk of both tables in the order of its key. OFFSET keeps this from becoming one.
		LeftJoin:   `LEFT JOIN LATERAL (SELECT * FROM %[1]s WHERE %[2]s OFFSET 0) AS %[1]s ON true`,
		HasPattern: `%s COLLATE "C" ~ %s`,
		Lock:       `FOR UPDATE`, SkipLocked: `FOR UPDATE SKIP LOCKED`,
		Home: home(d.schema.name), RequestsInUse: requestsInUse(d.schema.name),
	}
}

func (d *driver) Now() time.Time { return d.clock.now() }

// Scrub leaves it to the server's own vacuum.
func (d *driver) Scrub(context.Context) error { return nil }

// CheckSpace cannot see the server's disk.
func (d *driver) CheckSpace() error { return nil }

func (d *driver) Close() error {
	d.pool.Close()
	return nil
}

func (d *driver) Read(ctx context.Context, query sqlstore.Query) error { return d.Write(ctx, query) }

// Write takes one round trip: a batch is a transaction by itself.
func (d *driver) Write(ctx context.Context, query sqlstore.Query) error {
	var batch pgx.Batch
	batch.Queue(planByIndex)
	d.queue(&batch, query)
	if d.clock.isStale() {
		d.clock.queueReading(&batch)
	}
	return classify(d.pool.SendBatch(ctx, &batch).Close())
}

// Transact takes two round trips, however much it loads and writes.
func (d *driver) Transact(
	ctx context.Context, locks []string, loads []sqlstore.Query, decide func(time.Time) (sqlstore.Changes, error),
) error {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	defer func() {
		if conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, `ROLLBACK`) // if this fails, the pool drops the connection
		}
		conn.Release()
	}()

	var reads pgx.Batch
	// At this level each statement sees all that committed before it, so the loads see the last holder's work.
	reads.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	reads.Queue(planAndLimitWaits)
	reads.Queue(`SELECT count(pg_advisory_xact_lock(key)) FROM unnest($1::bigint[]) AS key`, d.schema.lockKeys(locks))
	for _, load := range loads {
		d.queue(&reads, load)
	}
	now := d.clock.queueReading(&reads)
	if err := conn.SendBatch(ctx, &reads).Close(); err != nil {
		return classify(err)
	}

	changes, err := decide(now.UTC())
	if err != nil {
		return err
	}
	var writes pgx.Batch
	for _, deletion := range changes.Deletions {
		d.queue(&writes, deletion)
	}
	for _, rows := range changes.Rows {
		d.queueRows(&writes, rows)
	}
	if len(changes.InTurn) > 0 {
		// It is the last lock, and its holder waits for nothing more, not even for this process.
		writes.Queue(`SELECT pg_advisory_xact_lock($1)`, d.schema.lockKey("turn"))
	}
	for _, rows := range changes.InTurn {
		d.queueRows(&writes, rows)
	}
	writes.Queue(`COMMIT`)
	return classify(conn.SendBatch(ctx, &writes).Close())
}

func (d *driver) queue(batch *pgx.Batch, query sqlstore.Query) {
	queued := batch.Queue(d.schema.qualify(query.SQL), arguments(query.Args)...)
	if query.Row == nil {
		return
	}
	queued.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := query.Row(rows.Scan); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// classify takes only the server's refusal of a statement as proof of a
// rollback, and only one about the statement as worth another try.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" &&
		!isOutage(refusal.Code) {
		return err
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}

// isOutage knows the SQLSTATE classes for a lost connection, a read-only
// server, a full disk, a lock time-out, a shutdown and an I/O error.
func isOutage(code string) bool {
	return slices.Contains([]string{"08", "25", "53", "55", "57", "58"}, code[:2])
}
