package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Inspect looks at a database without migrating it or taking a lock.
func Inspect(ctx context.Context, url string) (sqlstore.Inspection, error) {
	config, err := parseURL(url)
	if err != nil {
		return sqlstore.Inspection{}, err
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
