package postgres

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	//go:embed views.sql
	defineViews string
	// appViews and appFunctions are what an operator can grant to an application.
	appViews     = []string{"verifications", "verified_addresses", "mailable_subscribers"}
	appFunctions = []string{"request_verification", "request_erasure"}
)

// viewLockTimeout is short, because all who read a view queue behind an upgrade that waits for it.
const viewLockTimeout = 200 * time.Millisecond

var errViewsInUse = errors.New("an open transaction has read one of the views")

// detachViews makes the views select nothing, so that a migration may change any column that they read.
// Dropping them would lose their grants, and would fail once an application has a view on top of one.
func detachViews(ctx context.Context, tx *sql.Tx, schema string) error {
	statements, err := column(ctx, tx, `SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s;', attrelid::regclass,
			string_agg(format('NULL::%s %s AS %I', format_type(atttypid, atttypmod),
				'COLLATE ' || nullif(attcollation, 0)::regcollation, attname), ', ' ORDER BY attnum))
		FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE nspname = $1 AND relname = ANY($2) AND relkind = 'v' GROUP BY attrelid`, schema, appViews)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d; %s SET LOCAL lock_timeout = DEFAULT`,
		viewLockTimeout.Milliseconds(), strings.Join(statements, "\n")))
	const lockNotAvailable = "55P03"
	if hasCode(err, lockNotAvailable) {
		return errViewsInUse
	}
	return err
}

// requestsInUse is the SQL for sqlstore.Dialect's RequestsInUse. The schema's owner needs no grant, so a past call counts too.
func requestsInUse(schema string) string {
	return `(SELECT is_called FROM ` + quote(schema, "sql_requests_seq_seq") + `) OR EXISTS (
		SELECT FROM pg_proc, aclexplode(proacl) WHERE proname IN ('` + strings.Join(appFunctions, `', '`) + `')
		AND pronamespace = '` + literal(quote(schema)) + `'::regnamespace AND grantee <> proowner)`
}
