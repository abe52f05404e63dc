// Package postgres is the store's driver for PostgreSQL. It serves any number
// of replicas and keeps no session state, so it also works through PgBouncer
// in transaction mode.
package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

//go:embed migrations
var migrations embed.FS

const connectTimeout = 5 * time.Second

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own words may quote the password.
		return nil, errors.New("it is not a valid URL like postgres://user:password@host:5432/database")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Open connects to a database and brings its schema up to date.
func Open(ctx context.Context, url string) (*sqlstore.Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if err := prepare(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	d := &driver{pool: pool}
	// An empty transaction sets the clock.
	if err := d.Transact(ctx, nil, nil, func(time.Time) (sqlstore.Changes, error) { return sqlstore.Changes{}, nil }); err != nil {
		pool.Close()
		return nil, err
	}
	return sqlstore.New(d), nil
}

// prepare fits config to the server and migrates it.
func prepare(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()

	// A pooler makes up its own process IDs. It may not keep prepared statements.
	var process uint32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process); err != nil {
		return err
	}
	if process != conn.PgConn().PID() {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}

	// Replicas that start together take turns. The lock is a transaction's, so
	// it is left behind neither by a crash nor on a pooled connection.
	lock := fmt.Sprintf(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(%d)`, lockKey("migrations"))
	if _, err := conn.Exec(ctx, lock); err != nil {
		return err
	}
	db := stdlib.OpenDB(*config)
	err = sqlstore.Migrate(ctx, goose.DialectPostgres, db, migrations)
	_, unlockErr := conn.Exec(ctx, `ROLLBACK`)
	return errors.Join(err, db.Close(), unlockErr)
}
