package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// The first release had schema version 1, and made its tables wherever the search_path led.
const firstRelease = 1

var (
	firstReleaseTables    = tablesOf(migrations[:firstRelease])
	firstReleaseFunctions = []string{"refuse", "refuse_unless_erased"}
	firstReleaseSequences = []string{"feed_seq_seq", "assent_migrations_id_seq"}
)

// findFirstRelease looks along the connection's search_path, so it must run before that is changed.
func (db Database) findFirstRelease(ctx context.Context, tx *sql.Tx) (*inspection, error) {
	schemas, err := column(ctx, tx, `SELECT nspname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE nspname = ANY(current_schemas(false)) AND nspname <> $1 AND relname = $2 AND has_table_privilege(pg_class.oid, 'SELECT')
		ORDER BY array_position(current_schemas(false), nspname)`,
		db.Schema, sqlstore.MigrationsTable)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		found, err := inspectSchema(ctx, tx, schema)
		if err != nil || found.Version == firstRelease {
			return &found, err
		}
	}
	return nil, nil
}

// choose decides between the configured schema and the first release's tables elsewhere. Taking another
// product's tables is as bad as starting empty beside our own, so where it could be either, nothing starts.
func (db Database) choose(configured, earlier inspection) inspection {
	sameKey := earlier.DataKey != nil && db.OpensDataKey(earlier.DataKey)
	cause := fmt.Sprintf("The schema %s holds the tables of an earlier Assent", earlier.schema)
	switch {
	case configured.Version > 0 && sameKey:
		configured.Obstacle = &sqlstore.Obstacle{
			Cause: fmt.Sprintf("%s with this secret key, and the schema %s holds Assent's tables too.", cause, db.Schema),
			Fix:   fmt.Sprintf("Drop the set that you do not need. To use the earlier one where it is, set ASSENT_DATABASE_SCHEMA=%s.", earlier.schema),
		}
	case configured.Version > 0:
	case db.DefaultSchema && (sameKey || earlier.DataKey == nil):
		return earlier
	case db.DefaultSchema:
		configured.Obstacle = &sqlstore.Obstacle{
			Cause: cause + ", which was set up with another secret key.",
			Fix:   "To upgrade it, give that key in ASSENT_SECRET_KEY. For a second product, name a schema in ASSENT_DATABASE_SCHEMA.",
		}
	case sameKey:
		configured.Obstacle = &sqlstore.Obstacle{
			Cause: cause + " with this secret key.",
			Fix: "To upgrade it, start the server once without ASSENT_DATABASE_SCHEMA; you can rename the schema afterwards. " +
				"A second product needs a secret key of its own.",
		}
	}
	return configured
}

// moveFirstRelease copies no row. Indexes, sequences and triggers follow their tables.
func moveFirstRelease(ctx context.Context, tx *sql.Tx, from, to string) error {
	var script strings.Builder
	// A start of the first release that failed there has left this table, with no migration in it.
	fmt.Fprintf(&script, "DROP TABLE IF EXISTS %s;", quote(to, sqlstore.MigrationsTable))
	for _, table := range firstReleaseTables {
		fmt.Fprintf(&script, "ALTER TABLE %s SET SCHEMA %s;", quote(from, table), quote(to))
	}
	for _, function := range firstReleaseFunctions {
		fmt.Fprintf(&script, "ALTER FUNCTION %s() SET SCHEMA %s;", quote(from, function), quote(to))
	}
	if _, err := tx.ExecContext(ctx, script.String()); err != nil {
		return fmt.Errorf("moving the tables from the schema %s to %s failed, and they are as they were: %w", from, to, err)
	}
	return blockFirstRelease(ctx, tx, from, to)
}

// blockFirstRelease keeps that release from making new, empty tables and serving them, as after a rollback of
// the binary. A type holds no data, and takes the name of the table that the release would make first.
func blockFirstRelease(ctx context.Context, tx *sql.Tx, from, to string) error {
	var mayCreate bool
	if err := tx.QueryRowContext(ctx, `SELECT has_schema_privilege($1, 'CREATE')`,
		from).Scan(&mayCreate); err != nil || !mayCreate {
		return err
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`CREATE TYPE %[1]s AS ENUM ();
		COMMENT ON TYPE %[1]s IS 'Assent has moved to the schema %[2]s. This keeps its first release from starting here.'`,
		quote(from, sqlstore.MigrationsTable), literal(to)))
	return err
}
