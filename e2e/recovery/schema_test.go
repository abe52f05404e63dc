package recovery_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// The last table is what the first release left when it failed to start on such a database.
const applicationTables = `CREATE TABLE public.subscriptions (plan text); INSERT INTO public.subscriptions VALUES ('gold');
	CREATE TABLE public.jobs (title text); INSERT INTO public.jobs VALUES ('baker');
	CREATE TABLE public.subscribers (n integer);
	CREATE TABLE public.assent_migrations (version_id bigint); INSERT INTO public.assent_migrations VALUES (0)`

func TestAnApplicationsTablesAreNeverTouched(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.Postgres)
	s.execute(applicationTables)
	s.Env["ASSENT_DATABASE_SCHEMA"] = "public"
	for _, command := range []string{"serve", "doctor"} {
		s.run("timeout 30 assent "+command, 1, "not Assent's under names that it needs: jobs, subscribers, subscriptions")
	}

	// Any statement that reached one of them would wait for this lock.
	application, err := s.SQL(t).Begin()
	expect.NoError(t, err)
	defer application.Rollback()
	_, err = application.Exec(`LOCK public.subscriptions, public.jobs, public.subscribers`)
	expect.NoError(t, err)

	s.Env["ASSENT_DATABASE_SCHEMA"] = ""
	s.start().join(ana, "weekly")
	s.run("assent erase --keep nothing "+ana+"; assent outbox", 0)
	s.backUp()
	expect.NoText(t, s.run("pg_restore --list assent.dump", 0), " public ")
}

func TestAUserWhoMayNotMakeTheSchemaIsToldAndWorksInOneMadeForIt(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.Postgres)
	admin := s.SQL(t)
	administer := func(statement string) {
		_, err := admin.Exec(statement)
		expect.NoError(t, err)
	}
	user, url := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	s.Env["ASSENT_DATABASE_URL"] = url
	for _, command := range []string{"serve", "doctor"} {
		s.run("timeout 30 assent "+command, 1, "may not create the schema assent", `CREATE SCHEMA "assent" AUTHORIZATION "`+user+`";`)
	}
	administer(`CREATE SCHEMA assent`)
	s.run("timeout 30 assent serve", 1, "may not create tables in the schema assent")
	administer(`GRANT USAGE, CREATE ON SCHEMA assent TO ` + user)
	s.start().join(ana, "weekly")

	s.backUp()
	s.Stop()
	administer(`ALTER SCHEMA assent RENAME TO assent_old; CREATE SCHEMA assent AUTHORIZATION ` + user)
	s.run(strings.Replace(documented(t, "Restore PostgreSQL"), "pg_restore", "pg_restore --schema=assent", 1), 0)
	s.run("assent restore finish --accept-loss", 0)
	s.start().expectStanding("weekly", map[string]string{ana: "confirmed"})
}

func TestARestoreGrantsNothingByDefault(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.Postgres)
	everybody, _ := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	reports, _ := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	s.execute(`ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO ` + everybody)
	s.start().join(ana, "weekly")
	s.execute(`GRANT SELECT ON assent.stats TO ` + reports)
	s.backUp()
	s.Stop()
	s.execute(`ALTER SCHEMA assent RENAME TO assent_old`)
	s.run(documented(t, "Restore PostgreSQL"), 0)

	readable := func(role string) int {
		return harness.CountRows(t, s.SQL(t), `pg_class WHERE relnamespace = 'assent'::regnamespace AND relkind = 'r'
			AND has_table_privilege('`+role+`', oid, 'SELECT')`)
	}
	expect.Equal(t, "tables that are readable by default", readable(everybody), 0)
	expect.Equal(t, "tables that are readable by a grant", readable(reports), 1)
}

func TestTwoSchemasAreTwoProductsInACopyAndARestore(t *testing.T) {
	t.Parallel()
	first, second := deploy(t, harness.Postgres).start(), deploy(t, harness.SQLite).start()
	shared := first.Env["ASSENT_DATABASE_URL"]
	first.join(ana, "weekly")
	second.join(ben, "weekly")
	second.Stop()
	second.run("assent copy --to '"+shared+"'", 1, "not empty", "ASSENT_DATABASE_SCHEMA")
	second.Env["ASSENT_DATABASE_SCHEMA"] = "second"
	second.run("assent copy --to '"+shared+"'", 0)
	second.moveTo(strings.Replace(shared, "?", "?pool_max_conns=3&", 1) + "&pool_min_conns=1&default_query_exec_mode=cache_describe&statement_cache_capacity=9")
	second.start().LookUp(t, ana).Expect(t, http.StatusNotFound)
	first.LookUp(t, ben).Expect(t, http.StatusNotFound)

	// The second is restored in place, while the first goes on.
	seq := first.lastSeq()
	expect.Text(t, second.run("assent backup unused", 1), documented(t, "Back up PostgreSQL"))
	second.backUp()
	second.Stop()
	second.execute(`ALTER SCHEMA second RENAME TO second_old`)
	second.run(strings.Replace(documented(t, "Restore PostgreSQL"), "assent restore begin", "assent restore", 1), 0, "A restore is pending")
	second.run("assent restore finish --accept-loss", 0)
	second.start().expectStanding("weekly", map[string]string{ben: "confirmed"})

	first.run("assent restore", 0, "No restore is pending")
	first.Leave(t, ana, "weekly")
	expect.Equal(t, "the first's next number in the feed", first.lastSeq(), seq+1)

	// A schema that was renamed is not a restored one, and its ledger is still guarded.
	second.Stop()
	second.Env["ASSENT_DATABASE_SCHEMA"] = "second_old"
	second.run("assent restore", 0, "No restore is pending")
	second.run("assent erase --keep nothing "+ben, 0)
}
