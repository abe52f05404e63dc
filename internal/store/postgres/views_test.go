package postgres

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func TestAMigrationMayChangeWhatTheViewsReadAndKeepsTheirUsers(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	d := database(t, url, url)
	db := d.Store(t)
	expectInUse := func(want bool) {
		t.Helper()
		inUse, err := db.RequestsInUse(t.Context())
		check(t, err)
		if inUse != want {
			t.Errorf("the functions are in use: %t, want %t", inUse, want)
		}
	}
	app, _ := pgtest.NewUser(t, url)
	expectInUse(false)
	execute(t, d, `GRANT EXECUTE ON FUNCTION request_erasure TO `+app)
	expectInUse(true)
	execute(t, d, `REVOKE EXECUTE ON FUNCTION request_erasure FROM `+app+`; SELECT request_verification('1', 'a@example.org', 'k')`)
	expectInUse(true)

	execute(t, d, `GRANT SELECT ON verifications TO `+app+`; CREATE VIEW public.own AS SELECT * FROM verifications`)
	check(t, Database{URL: url}.inTransaction(t.Context(), func(tx *sql.Tx) error {
		check(t, detachViews(t.Context(), tx, testSchema))
		_, err := tx.Exec(useSchema(testSchema) + `; ALTER TABLE attempts ALTER email TYPE text;
			ALTER TABLE subscribers ALTER first_name TYPE text; ALTER TABLE user_addresses ALTER email TYPE text;` + defineViews)
		return err
	}))
	if n := d.Count(t, `public.own WHERE has_table_privilege('`+app+`', 'verifications', 'SELECT')`); n != 1 {
		t.Errorf("the application's view has %d rows that it may read, want 1", n)
	}
}

func TestAnUpgradeGivesWayToAnOpenTransactionThatHasReadAView(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	database(t, url, url).Store(t)
	long, err := pgtest.Connect(t, url, "public").Begin()
	check(t, err)
	defer long.Rollback()
	_, err = long.Exec(`SELECT FROM ` + quote(testSchema, "verified_addresses"))
	check(t, err)

	// Had the first try gone on waiting, every reader of the views would wait with it.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	tries := 0
	check(t, Database{URL: url}.untilUnobstructed(ctx, func(tx *sql.Tx) error {
		tries++
		if tries == 2 {
			check(t, long.Rollback())
		}
		return detachViews(ctx, tx, testSchema)
	}))
}
