package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// inspection adds where the tables are.
type inspection struct {
	sqlstore.Inspection
	// schema is the configured one, or the one in which the first release made its tables.
	schema string
}

// Inspect looks at the database without migrating it.
func (db Database) Inspect(ctx context.Context) (sqlstore.Inspection, error) {
	var found inspection
	err := db.inTransaction(ctx, func(tx *sql.Tx) (err error) {
		found, err = db.inspect(ctx, tx)
		return err
	})
	return found.Inspection, err
}

// inspect finds the product's tables, and leaves the transaction's search_path on their schema.
func (db Database) inspect(ctx context.Context, tx *sql.Tx) (found inspection, err error) {
	// A migration that is under way may move the tables between one query and the next.
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock_shared($1)`, migrationLock); err != nil {
		return found, err
	}
	earlier, err := db.findFirstRelease(ctx, tx)
	if err != nil {
		return found, err
	}
	if found, err = inspectSchema(ctx, tx, db.Schema); err != nil {
		return found, err
	}
	if found.Obstacle == nil && earlier != nil {
		found = db.choose(found, *earlier)
	}
	if found.Obstacle == nil && found.Version < found.Known {
		if found.Obstacle, err = db.findObstacle(ctx, tx, found); err != nil {
			return found, err
		}
	}
	if _, err := tx.ExecContext(ctx, useSchema(found.schema)); err != nil {
		return found, err
	}
	err = tx.QueryRowContext(ctx, `SELECT current_setting('transaction_read_only')::bool`).Scan(&found.ReadOnly)
	return found, err
}

func inspectSchema(ctx context.Context, tx *sql.Tx, schema string) (found inspection, err error) {
	found.schema = schema
	// A search_path passes silently over a schema that the user may not use.
	if _, err := tx.ExecContext(ctx, useSchema(schema)); err != nil {
		return found, err
	}
	found.Inspection, err = migrations.Inspect(ctx, tx, `SELECT to_regclass($1) IS NOT NULL`, home(schema))
	return found, err
}

// findObstacle says why a migration would fail, before it does so with PostgreSQL's less helpful words.
func (db Database) findObstacle(ctx context.Context, tx *sql.Tx, found inspection) (*sqlstore.Obstacle, error) {
	var user string
	var exists, allowed bool
	err := tx.QueryRowContext(ctx, `SELECT current_user, oid IS NOT NULL,
			coalesce(has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE'),
				has_database_privilege(current_database(), 'CREATE'))
		FROM (SELECT) AS one LEFT JOIN pg_namespace ON nspname = $1`, db.Schema).Scan(&user, &exists, &allowed)
	switch {
	case err != nil:
		return nil, err
	case !allowed && !exists:
		return &sqlstore.Obstacle{
			Cause: fmt.Sprintf("The database user %s may not create the schema %s.", user, db.Schema),
			Fix:   fmt.Sprintf("Have an administrator run: CREATE SCHEMA %s AUTHORIZATION %s;", quote(db.Schema), quote(user)),
		}, nil
	case !allowed:
		return &sqlstore.Obstacle{
			Cause: fmt.Sprintf("The database user %s may not create tables in the schema %s.", user, db.Schema),
			Fix: fmt.Sprintf("Name another in ASSENT_DATABASE_SCHEMA, or have an administrator run: GRANT USAGE, CREATE ON SCHEMA %s TO %s;",
				quote(db.Schema), quote(user)),
		}, nil
	}

	needed, fix := namesAfter(0), "Give Assent a schema of its own in ASSENT_DATABASE_SCHEMA."
	if found.Version > 0 && found.schema == db.Schema {
		needed, fix = namesAfter(found.Version), "Rename them, or move them to another schema."
		if found.Version == firstRelease && !db.DefaultSchema {
			fix = "Start the server without ASSENT_DATABASE_SCHEMA, which moves Assent's tables to a schema of their own."
		}
	}
	taken, err := column(ctx, tx, `SELECT relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE nspname = $1 AND relname = ANY($2::text[]) ORDER BY 1`, db.Schema, needed)
	if err != nil || len(taken) > 0 {
		return &sqlstore.Obstacle{
			Cause: fmt.Sprintf("The schema %s has tables that are not Assent's under names that it needs: %s.",
				db.Schema, strings.Join(taken, ", ")),
			Fix: fix,
		}, err
	}
	owners, err := column(ctx, tx, `SELECT tableowner::text FROM pg_tables
		WHERE schemaname = $1 AND tablename = $2 AND NOT pg_has_role(tableowner, 'USAGE')`, found.schema, sqlstore.MigrationsTable)
	if err != nil || len(owners) == 0 {
		return nil, err
	}
	return &sqlstore.Obstacle{
		Cause: fmt.Sprintf("The tables need an upgrade, which only their owner %s may make.", owners[0]),
		Fix:   "Start the server once with that user in ASSENT_DATABASE_URL.",
	}, nil
}
