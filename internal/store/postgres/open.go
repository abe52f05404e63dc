// Package postgres is the store's driver for PostgreSQL. It serves any number
// of replicas, keeps everything in one schema, and keeps no session state, so
// it also works through PgBouncer in transaction mode.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const (
	connectTimeout = 5 * time.Second
	// pingAfter is longer than an idle server leaves its connection unused, so a lone request waits for no ping.
	pingAfter = 2 * time.Second
)

// Database says where one product's data is.
type Database struct {
	URL, Schema string
	// DefaultSchema says that Schema is the default. Only that takes over the tables of the
	// first release, which had no schema of its own.
	DefaultSchema bool
	// OpensDataKey reports whether the product's secret key opens a wrapped data key.
	OpensDataKey func(wrapped []byte) bool
}

func (db Database) config() (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(db.URL)
	if err != nil {
		// The parser's own words may quote the password.
		return nil, errors.New("it is not a valid URL like postgres://user:password@host:5432/database")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Open connects to the database and brings its schema up to date.
func (db Database) Open(ctx context.Context) (*sqlstore.Store, error) {
	config, err := db.config()
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, nil); err != nil {
		return nil, err
	}
	if err := fitToPooler(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	config.ShouldPing = func(_ context.Context, idle pgxpool.ShouldPingParams) bool {
		return idle.IdleDuration > pingAfter
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	d := &driver{pool: pool, schema: &schema{name: db.Schema}}
	// An empty transaction sets the clock.
	if err := d.Transact(ctx, nil, nil,
		func(time.Time) (sqlstore.Changes, error) { return sqlstore.Changes{}, nil }); err != nil {
		pool.Close()
		return nil, err
	}
	return sqlstore.New(d), nil
}

// fitToPooler turns prepared statements off behind a pooler, which may not keep them.
func fitToPooler(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()

	// A pooler makes up its own process IDs.
	var process uint32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process); err != nil {
		return err
	}
	if process != conn.PgConn().PID() {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

// inTransaction runs work on a connection of its own, and commits unless it fails.
func (db Database) inTransaction(ctx context.Context, work func(*sql.Tx) error) error {
	config, err := db.config()
	if err != nil {
		return err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // leaves no prepared statement behind a pooler
	pool := stdlib.OpenDB(*config.ConnConfig)
	defer pool.Close()

	// At this level, a transaction that has waited for a lock sees the work of the one that held it.
	tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// column returns the one column of texts that a query selects.
func column(ctx context.Context, tx *sql.Tx, query string, args ...any) (texts []string, err error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}
