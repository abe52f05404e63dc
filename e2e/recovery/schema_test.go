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
	s.Exec(t, applicationTables)
	s.Env["ASSENT_DATABASE_SCHEMA"] = "public"
	for _, command := range []string{"serve", "doctor"} {
		run(t, s, "timeout 30 assent "+command, 1, "not Assent's under names that it needs: jobs, subscribers, subscriptions")
	}

	// Any statement that reached one of them would wait for this lock.
	application, err := s.SQL(t).Begin()
	expect.NoError(t, err)
	defer application.Rollback()
	_, err = application.Exec(`LOCK public.subscriptions, public.jobs, public.subscribers`)
	expect.NoError(t, err)

	s.Env["ASSENT_DATABASE_SCHEMA"] = ""
	s.Restart(t).JoinByCode(t, ana, "weekly")
	run(t, s, "assent erase --keep nothing "+ana+"; assent outbox", 0)
	backUp(t, s)
	expect.NoText(t, run(t, s, "pg_restore --list assent.dump", 0), " public ")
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
		run(t, s, "timeout 30 assent "+command, 1, "may not create the schema assent", `CREATE SCHEMA "assent" AUTHORIZATION "`+user+`";`)
	}
	administer(`CREATE SCHEMA assent`)
	run(t, s, "timeout 30 assent serve", 1, "may not create tables in the schema assent")
	administer(`GRANT USAGE, CREATE ON SCHEMA assent TO ` + user)
	s.Restart(t).JoinByCode(t, ana, "weekly")

	backUp(t, s)
	s.Stop()
	administer(`ALTER SCHEMA assent RENAME TO assent_old; CREATE SCHEMA assent AUTHORIZATION ` + user)
	run(t, s, strings.Replace(documented(t, "Restore PostgreSQL"), "pg_restore", "pg_restore --schema=assent", 1), 0)
	run(t, s, "assent restore finish --accept-loss", 0)
	s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed"})
}

func TestARestoreGrantsNothingByDefault(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.Postgres)
	everybody, _ := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	reports, _ := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	s.Exec(t, `ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO `+everybody)
	s.Restart(t).JoinByCode(t, ana, "weekly")
	s.Exec(t, `GRANT SELECT ON assent.stats TO `+reports+`; GRANT EXECUTE ON FUNCTION assent.request_erasure TO `+everybody)
	backUp(t, s)
	s.Stop()
	s.Exec(t, `ALTER SCHEMA assent RENAME TO assent_old`)
	run(t, s, documented(t, "Restore PostgreSQL"), 0)

	readable := func(role string) int {
		return harness.CountRows(t, s.SQL(t), `pg_class WHERE relnamespace = 'assent'::regnamespace AND relkind = 'r'
			AND has_table_privilege('`+role+`', oid, 'SELECT')`)
	}
	expect.Equal(t, "tables that are readable by default", readable(everybody), 0)
	expect.Equal(t, "tables that are readable by a grant", readable(reports), 1)
	expect.Equal(t, "functions that were granted", harness.CountRows(t, s.SQL(t), `pg_proc
		WHERE pronamespace = 'assent'::regnamespace AND has_function_privilege('`+everybody+`', oid, 'EXECUTE')`), 1)
}

func TestTwoSchemasAreTwoProductsInACopyAndARestore(t *testing.T) {
	t.Parallel()
	first, second := deploy(t, harness.Postgres).Restart(t), deploy(t, harness.SQLite).Restart(t)
	shared := first.Env["ASSENT_DATABASE_URL"]
	first.JoinByCode(t, ana, "weekly")
	second.JoinByCode(t, ben, "weekly")
	second.Stop()
	run(t, second, "assent copy --to '"+shared+"'", 1, "not empty", "ASSENT_DATABASE_SCHEMA")
	second.Env["ASSENT_DATABASE_SCHEMA"] = "second"
	run(t, second, "assent copy --to '"+shared+"'", 0)
	moveTo(t, second, strings.Replace(shared, "?", "?pool_max_conns=3&", 1)+"&pool_min_conns=1&default_query_exec_mode=cache_describe&statement_cache_capacity=9")
	second.Restart(t).LookUp(t, ana).Expect(t, http.StatusNotFound)
	first.LookUp(t, ben).Expect(t, http.StatusNotFound)

	// The second is restored in place, while the first goes on.
	seq := lastSeq(t, first)
	expect.Text(t, run(t, second, "assent backup unused", 1), documented(t, "Back up PostgreSQL"))
	backUp(t, second)
	second.Stop()
	second.Exec(t, `ALTER SCHEMA second RENAME TO second_old`)
	run(t, second, strings.Replace(documented(t, "Restore PostgreSQL"), "assent restore begin", "assent restore", 1), 0, "A restore is pending")
	run(t, second, "assent restore finish --accept-loss", 0)
	second.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ben: "confirmed"})

	run(t, first, "assent restore", 0, "No restore is pending")
	first.Leave(t, ana, "weekly")
	expect.Equal(t, "the first's next number in the feed", lastSeq(t, first), seq+1)

	// A schema that was renamed is not a restored one, and its ledger is still guarded.
	second.Stop()
	second.Env["ASSENT_DATABASE_SCHEMA"] = "second_old"
	run(t, second, "assent restore", 0, "No restore is pending")
	run(t, second, "assent erase --keep nothing "+ben, 0)
}
