package postgres

import (
	"context"
	"database/sql"
	"regexp"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/store/storetest"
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

// withReaders returns a database whose people are all verified and mailable.
func withReaders(t *testing.T, people int) storetest.Database {
	d := direct(t)
	storetest.Grow(t, d.Store(t), people)
	execute(t, d, `UPDATE subscriptions SET status = 'confirmed';
		INSERT INTO marks (name, value) VALUES ('home', 'data_key'::regclass::oid::text) ON CONFLICT DO NOTHING`)
	if n := d.Count(t, "mailable_subscribers"); n != people {
		t.Fatalf("%d of %d are mailable", n, people)
	}
	return d
}

func TestALookUpInAViewScansNoTable(t *testing.T) {
	t.Parallel()
	d := withReaders(t, 100)
	// The setting makes the planner treat these small tables as it does large ones.
	execute(t, d, `ANALYZE; SET enable_seqscan = off`)
	manyRows := regexp.MustCompile(`(Actual Rows|Rows Removed by Filter): \d\d+`)
	for _, lookUp := range []string{
		`verifications WHERE user_id = '1'`,
		`generate_series(1, 1) AS id LEFT JOIN verified_addresses ON user_id = id::text`,
		`mailable_subscribers WHERE list = 'weekly' AND email = 'ana@example.org'`,
		`mailable_subscribers WHERE address_key = (SELECT address_key FROM verified_addresses WHERE user_id = '1')`,
	} {
		var plan string
		check(t, d.SQL.QueryRow(`EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, FORMAT YAML) SELECT * FROM `+lookUp).Scan(&plan))
		if found := manyRows.FindString(plan); found != "" {
			t.Errorf("%s has a step with %s", lookUp, found)
		}
	}
}

// PostgreSQL ignores security_barrier on a UNION ALL, and runs the cheapest condition first.
func TestAnApplicationsConditionSeesNoRowThatAViewHides(t *testing.T) {
	t.Parallel()
	d := withReaders(t, 1)
	execute(t, d, `DELETE FROM user_addresses; DELETE FROM attempts WHERE user_id IS NOT NULL; UPDATE subscribers SET unsubscribed = true;
		SET enable_indexscan = off; SET enable_bitmapscan = off;
		CREATE FUNCTION pg_temp.tell(email text) RETURNS boolean IMMUTABLE COST 0.001 LANGUAGE plpgsql
		AS $$ BEGIN RAISE 'the condition saw %', email; END $$`)
	if d.Count(t, "attempts") == 0 {
		t.Fatal("there is no signup to hide")
	}
	for _, view := range appViews {
		if _, err := d.SQL.Exec(`SELECT FROM ` + view + ` WHERE pg_temp.tell(email)`); err != nil {
			t.Errorf("%s: %v", view, err)
		}
	}
}
