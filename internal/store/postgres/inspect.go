package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Inspect looks at a database without migrating it or taking a lock.
func Inspect(ctx context.Context, url string) (sqlstore.Inspection, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own words may quote the password.
		return sqlstore.Inspection{}, errors.New("it is not a valid URL like postgres://user:password@host:5432/database")
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // leaves no prepared statement behind a pooler
	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()

	found, err := sqlstore.Inspect(ctx, db, `SELECT to_regclass($1) IS NOT NULL`, migrations)
	if err != nil {
		return found, err
	}
	err = db.QueryRowContext(ctx, `SELECT current_setting('transaction_read_only')::bool,
		has_schema_privilege(current_schema(), 'CREATE') IS NOT TRUE`).Scan(&found.ReadOnly, &found.CannotMigrate)
	return found, err
}
