package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const setHome = `UPDATE marks SET value = %s WHERE name = '` + store.HomeMark + `'`

var errNotEmpty = errors.New("the PostgreSQL database is not empty: make a new one with createdb, and start no server on it before the copy")

// Fill copies the tables of a source into an empty database, reads them back, and commits only if they
// are the same. Until then the database is marked store.Unfilled. progress hears of each row twice.
func Fill(ctx context.Context, url string, source sqlstore.Source, tables []sqlstore.TableSize, progress func(rows int)) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // leaves no prepared statement behind a pooler
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()

	var present []string
	if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		if present, err = tableNames(ctx, tx); err != nil || len(present) == 0 {
			return err
		}
		if !slices.Contains(present, "assent_migrations") || !slices.Contains(present, "marks") {
			return errNotEmpty
		}
		return claimUnfilled(ctx, tx)
	}); err != nil {
		return err
	}
	if err := prepare(ctx, config.ConnConfig); err != nil {
		return err
	}
	if len(present) == 0 {
		// It is not given up on, or an interruption would leave a schema that a server can start on.
		if _, err := conn.Exec(context.WithoutCancel(ctx), fmt.Sprintf(setHome, `'`+store.Unfilled+`'`)+` AND NOT EXISTS (SELECT FROM data_key)`); err != nil {
			return err
		}
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return fill(ctx, tx, source, tables, progress) })
}

func tableNames(ctx context.Context, tx pgx.Tx) ([]string, error) {
	rows, _ := tx.Query(ctx, `SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`) // the error comes with the rows
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// claimUnfilled waits for another copy that is under way.
func claimUnfilled(ctx context.Context, tx pgx.Tx) error {
	err := tx.QueryRow(ctx, `SELECT FROM marks WHERE name = $1 AND value = $2 FOR UPDATE`, store.HomeMark, store.Unfilled).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return errNotEmpty
	}
	return err
}

func fill(ctx context.Context, tx pgx.Tx, source sqlstore.Source, tables []sqlstore.TableSize, progress func(int)) error {
	if _, err := tx.Exec(ctx, `SET LOCAL statement_timeout = 0`); err != nil {
		return err
	}
	if err := claimUnfilled(ctx, tx); err != nil {
		return err
	}
	names, err := tableNames(ctx, tx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name != "assent_migrations" && !slices.ContainsFunc(tables, func(table sqlstore.TableSize) bool { return table.Name == name }) {
			return fmt.Errorf("SQLite has no table %s", name)
		}
	}
	for _, table := range tables {
		if err := copyTable(ctx, tx, source, table, progress); err != nil {
			return fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	var last int64
	if err := tx.QueryRow(ctx, `SELECT max(seq) FROM feed`).Scan(&last); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, skipFeedTo, last); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, fmt.Sprintf(setHome, new(driver).Dialect().Home))
	return err
}
