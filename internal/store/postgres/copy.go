package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

var errNotEmpty = errors.New("the PostgreSQL schema is not empty: use a new database, " +
	"or name a new schema in ASSENT_DATABASE_SCHEMA, and start no server on it before the copy")

// Fill copies the tables of a source into an empty schema, reads them back, and commits only if they
// are the same. Until then the schema is marked store.Unfilled. progress counts each row twice.
func (db Database) Fill(
	ctx context.Context, source sqlstore.Source, tables []sqlstore.TableSize, progress func(rows int),
) error {
	found, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	if found.Version > 0 && found.HomeEntry != store.Unfilled {
		return errNotEmpty
	}
	if err := db.migrate(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, setHome, store.Unfilled)
		return err
	}); err != nil {
		return err
	}

	config, err := db.config()
	if err != nil {
		return err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // leaves no prepared statement behind a pooler
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return db.fill(ctx, tx, source, tables, progress) })
}

func tableNames(ctx context.Context, tx pgx.Tx) ([]string, error) {
	const query = `SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename = ANY($1)`
	rows, _ := tx.Query(ctx, query, ownTables) // the error comes with the rows
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// claimUnfilled waits for another copy that is under way.
func claimUnfilled(ctx context.Context, tx pgx.Tx) error {
	err := tx.QueryRow(ctx, `SELECT FROM marks WHERE name = $1 AND value = $2 FOR UPDATE`,
		store.HomeEntry, store.Unfilled).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return errNotEmpty
	}
	return err
}

func (db Database) fill(
	ctx context.Context, tx pgx.Tx, source sqlstore.Source, tables []sqlstore.TableSize, progress func(int),
) error {
	if _, err := tx.Exec(ctx, `SET LOCAL statement_timeout = 0; `+useSchema(db.Schema)); err != nil {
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
		if name != sqlstore.MigrationsTable &&
			!slices.ContainsFunc(tables, func(table sqlstore.TableSize) bool { return table.Name == name }) {
			return fmt.Errorf("SQLite has no table %s", name)
		}
	}
	for _, table := range tables {
		// The schema may be shared, and a table of that name somebody else's.
		if !slices.Contains(names, table.Name) {
			return fmt.Errorf("table %s: Assent has no such table", table.Name)
		}
		if err := copyTable(ctx, tx, source, table, progress); err != nil {
			return fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	var last int64
	if err := tx.QueryRow(ctx, `SELECT max(seq) FROM feed`).Scan(&last); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, skipFeedTo, last, "feed"); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE marks SET value = `+home(db.Schema)+` WHERE name = $1`, store.HomeEntry)
	return err
}
