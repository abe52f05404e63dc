package postgres

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

var (
	//go:embed migrations
	migrationFiles embed.FS
	migrations     = sqlstore.MustReadMigrations(migrationFiles)
)

// migrationLock is one for the whole database, and the same as in the first release,
// so that nobody else can start on that release's tables while they are being moved.
var migrationLock = (&schema{name: "assent"}).lockKey("migrations")

// migrate brings the schema up to date in one transaction. If that makes the tables, it runs onCreate too.
func (db Database) migrate(ctx context.Context, onCreate func(*sql.Tx) error) error {
	return db.untilUnobstructed(ctx, func(tx *sql.Tx) error { return db.migrateIn(ctx, tx, onCreate) })
}

// untilUnobstructed runs work in a transaction, and again if it had to give way to another.
func (db Database) untilUnobstructed(ctx context.Context, work func(*sql.Tx) error) error {
	const deadlockDetected, mostDeadlocks = "40P01", 5
	for deadlocks := 0; ; {
		err := db.inTransaction(ctx, work)
		switch {
		case errors.Is(err, errViewsInUse):
			time.Sleep(2 * viewLockTimeout)
		// An older server that is still running takes the tables in another order.
		case hasCode(err, deadlockDetected) && deadlocks < mostDeadlocks:
			deadlocks++
		default:
			return err
		}
	}
}

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

func (db Database) migrateIn(ctx context.Context, tx *sql.Tx, onCreate func(*sql.Tx) error) error {
	if _, err := tx.ExecContext(ctx, `SET LOCAL statement_timeout = 0`); err != nil {
		return err
	}
	// Replicas that start together take turns. The lock is a transaction's, so
	// it is left behind neither by a crash nor on a pooled connection.
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	found, err := db.inspect(ctx, tx)
	switch {
	case err != nil:
		return err
	case found.Obstacle != nil:
		return found.Obstacle
	case found.Version == found.Known:
		return nil
	}

	keepingGrants, err := db.objectsToLeave(ctx, tx, found.Version)
	if err != nil {
		return err
	}
	if err := db.makeSchema(ctx, tx); err != nil {
		return err
	}
	if found.schema != db.Schema {
		if err := moveFirstRelease(ctx, tx, found.schema, db.Schema); err != nil {
			return err
		}
	}
	if err := detachViews(ctx, tx, db.Schema); err != nil {
		return err
	}
	if err := migrations.Apply(ctx, tx, goose.DialectPostgres, found.Inspection); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, defineViews); err != nil {
		return err
	}
	if found.Version == 0 && onCreate != nil {
		if err := onCreate(tx); err != nil {
			return err
		}
	}
	return db.revokeGrants(ctx, tx, keepingGrants)
}

// makeSchema looks first, because even CREATE SCHEMA IF NOT EXISTS needs the right to create one.
func (db Database) makeSchema(ctx context.Context, tx *sql.Tx) error {
	existing, err := column(ctx, tx, `SELECT nspname::text FROM pg_namespace WHERE nspname = $1`, db.Schema)
	if err != nil {
		return err
	}
	script := useSchema(db.Schema)
	if len(existing) == 0 {
		script += `; CREATE SCHEMA ` + quote(db.Schema)
	}
	_, err = tx.ExecContext(ctx, script)
	return err
}

// schemaObjects lists the schema $1 and what is in it: the name, the words that REVOKE takes for it, the owner
// and the privileges. A function without any has PostgreSQL's default, which lets everybody execute it.
const schemaObjects = `WITH space AS (SELECT * FROM pg_namespace WHERE nspname = $1),
	objects (name, target, owner, privileges) AS (
		SELECT '', format('SCHEMA %I', nspname), nspowner, nspacl FROM space
		UNION ALL SELECT relname, format('%s %I.%I', CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, nspname, relname), relowner, relacl
			FROM pg_class JOIN space ON space.oid = relnamespace
		UNION ALL SELECT proname, format('ROUTINE %I.%I(%s)', nspname, proname, oidvectortypes(proargtypes)), proowner,
			coalesce(proacl, acldefault('f', proowner))
			FROM pg_proc JOIN space ON space.oid = pronamespace) `

// objectsToLeave are those whose grants are the operator's: all that is there before
// the migration, except what the first release made, as that kept the default privileges.
func (db Database) objectsToLeave(ctx context.Context, tx *sql.Tx, version int64) ([]string, error) {
	ours := []string{}
	if version == firstRelease {
		ours = slices.Concat(firstReleaseTables, firstReleaseFunctions, firstReleaseSequences)
	}
	return column(ctx, tx, schemaObjects+`SELECT target FROM objects WHERE name <> ALL($2::text[])`, db.Schema, ours)
}

// revokeGrants takes back what other roles got by default, as through ALTER DEFAULT PRIVILEGES.
func (db Database) revokeGrants(ctx context.Context, tx *sql.Tx, except []string) error {
	return revoke(ctx, tx, db.Schema, `(target = ANY($2::text[])) IS NOT TRUE`, except)
}

// revokeRestoredGrants is for objects that pg_restore has made. Those have the grants of the dump, which are
// the operator's, and also the default ones, which can be told apart only by their roles.
func revokeRestoredGrants(ctx context.Context, tx *sql.Tx, schema string, version int64) error {
	// Restored without its privileges, a function is open to everybody.
	if err := revoke(ctx, tx, schema, `name = ANY($2::text[]) AND grantee = 0`, appFunctions); err != nil {
		return err
	}
	ours := slices.Concat(ownTables, appViews, appFunctions, firstReleaseFunctions, firstReleaseSequences,
		[]string{"checked_argument", "sql_requests_seq_seq"})
	// Beside an older dump, a table with one of the newer names is an application's.
	newer := namesAfter(version)
	ours = slices.DeleteFunc(ours, func(name string) bool { return slices.Contains(newer, name) })
	return revoke(ctx, tx, schema, `name = ANY($2::text[]) AND grantee IN (
		SELECT by_default.grantee FROM pg_default_acl, aclexplode(defaclacl) AS by_default
		WHERE defaclrole = owner AND defaclnamespace IN (0, (SELECT oid FROM space))
			AND (defaclobjtype = 'f') = (target LIKE 'ROUTINE %'))`, ours)
}

// revoke takes back other roles' grants on the schema's objects that meet a condition, in which $2 is the names.
func revoke(ctx context.Context, tx *sql.Tx, schema, condition string, names []string) error {
	statements, err := column(ctx, tx, schemaObjects+`SELECT DISTINCT
			format('REVOKE ALL ON %s FROM %s CASCADE;', target, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
		FROM objects, aclexplode(privileges) WHERE grantee <> owner AND `+condition, schema, names)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, strings.Join(statements, "\n"))
	return err
}
