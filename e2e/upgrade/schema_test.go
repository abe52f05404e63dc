package upgrade_test

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

const otherKey = "another-secret-key-0123456789abcdef"

// inSchema counts a schema's tables, indexes, sequences and functions.
func (s *oldRelease) inSchema(name string) int {
	s.t.Helper()
	of := `(SELECT oid FROM pg_namespace WHERE nspname = '` + name + `')`
	return s.Count(s.t, `pg_class WHERE relnamespace = `+of) + s.Count(s.t, `pg_proc WHERE pronamespace = `+of)
}

func (s *oldRelease) expectWhole() {
	s.t.Helper()
	s.Restart(s.t)
	s.expectEligibility("weekly", map[string]string{"reader": "confirmed", "left": "unsubscribed_globally"})
}

func TestReplicasBehindPgBouncerMoveTheTablesOnceAndNothingElse(t *testing.T) {
	t.Parallel()
	s := asItWasLeft(t, harness.Postgres)
	direct := s.Env["ASSENT_DATABASE_URL"]
	other, _ := pgtest.NewUser(t, direct)
	s.exec(`CREATE TABLE orders (n integer); GRANT ALL ON ALL TABLES IN SCHEMA public TO ` + other +
		`; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO ` + other)

	s.Env["ASSENT_DATABASE_URL"] = pgtest.ThroughPgBouncer(t, direct)
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() { expect.Equal(t, "a start's error", s.migrate(), nil) })
	}
	starts.Wait()
	s.expectWhole()
	s.Env["ASSENT_DATABASE_URL"] = direct

	expect.Equal(t, "what is left in public", s.inSchema("public"), 1)
	expect.Equal(t, "what the other role may use", harness.Rows(t, s.old, `SELECT relname::text FROM pg_class, aclexplode(relacl)
		WHERE grantee = '`+other+`'::regrole GROUP BY 1`), [][]any{{"orders"}})
	// This is how the first release begins where it finds no tables.
	if _, err := s.old.Exec(`CREATE TABLE assent_migrations (id integer)`); err == nil {
		t.Error("the first release could start afresh in public")
	}
}

func TestTheTablesAreFoundWhereverTheSearchPathLed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ wasIn, setting, endsIn string }{
		"moved":                 {wasIn: "mail", endsIn: "assent"},
		"in the default schema": {wasIn: "assent", endsIn: "assent"},
		"kept where they are":   {wasIn: "mail", setting: "mail", endsIn: "mail"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := asItWasLeft(t, harness.Postgres)
			s.exec(`ALTER SCHEMA public RENAME TO ` + c.wasIn + `; GRANT SELECT ON ` + c.wasIn + `.subscribers TO PUBLIC`)
			s.Env["ASSENT_DATABASE_URL"] += "&search_path=" + c.wasIn
			s.Env["ASSENT_DATABASE_SCHEMA"] = c.setting
			s.expectWhole()
			expect.Equal(t, "tables of subscribers", harness.Rows(t, s.old, `SELECT schemaname::text,
				has_table_privilege('public', schemaname || '.subscribers', 'SELECT') FROM pg_tables WHERE tablename = 'subscribers'`),
				[][]any{{c.endsIn, false}})
		})
	}
}

func TestASecondProductLeavesTheFirstReleasesTablesAlone(t *testing.T) {
	t.Parallel()
	s := asItWasLeft(t, harness.Postgres)
	first := maps.Clone(s.Env)

	s.Env["ASSENT_DATABASE_SCHEMA"] = "second"
	s.run("serve", 1, "The schema public holds the tables of an earlier Assent with this secret key")
	s.run("doctor", 1, "A second product needs a secret key of its own")

	s.Env["ASSENT_DATABASE_SCHEMA"], s.Env["ASSENT_SECRET_KEY"] = "", otherKey
	s.run("serve", 1, "set up with another secret key", "For a second product, name a schema")

	s.Env["ASSENT_DATABASE_SCHEMA"] = "second"
	s.Restart(t).LookUp(t, at("reader")).Expect(t, http.StatusNotFound)
	s.expectNotUpgraded()

	s.Env = first
	s.expectWhole()
}

func TestTwoSetsOfTablesWithOneKeyAreRefused(t *testing.T) {
	t.Parallel()
	s := asItWasLeft(t, harness.Postgres)
	s.exec(`ALTER SCHEMA public RENAME TO aside`)
	s.Restart(t).Stop()
	s.exec(`ALTER SCHEMA aside RENAME TO public`)
	s.run("serve", 1, "the schema assent holds Assent's tables too")
	s.expectNotUpgraded()
}

func TestAMoveThatIsNotAllowedSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := asItWasLeft(t, harness.Postgres)
	user, url := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	s.exec(`GRANT ALL ON ALL TABLES IN SCHEMA public TO ` + user)
	s.Env["ASSENT_DATABASE_URL"] = url
	s.run("serve", 1, "may not create the schema assent")
	s.exec(`CREATE SCHEMA assent AUTHORIZATION ` + user)
	s.run("serve", 1, "only their owner")
	s.expectNotUpgraded()

	var handOver strings.Builder
	for _, row := range harness.Rows(t, s.old, `SELECT 'TABLE ' || tablename FROM pg_tables WHERE schemaname = 'public'
		UNION ALL VALUES ('FUNCTION refuse'), ('FUNCTION refuse_unless_erased')`) {
		handOver.WriteString(`ALTER ` + row[0].(string) + ` OWNER TO ` + user + `;`)
	}
	s.exec(handOver.String())
	s.expectWhole()
}

func TestAnApplicationsTablesMayHaveTheNamesOfNewerOnes(t *testing.T) {
	t.Parallel()
	s := asItWasLeft(t, harness.Postgres)
	app, _ := pgtest.NewUser(t, s.Env["ASSENT_DATABASE_URL"])
	s.exec(`ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO ` + app + `;
		CREATE TABLE verifications (n integer); CREATE VIEW invitations AS SELECT 1`)

	s.Env["ASSENT_DATABASE_SCHEMA"] = "public"
	s.run("serve", 1, "names that it needs: invitations, verifications", "without ASSENT_DATABASE_SCHEMA")
	s.expectNotUpgraded()

	s.Env["ASSENT_DATABASE_SCHEMA"] = ""
	s.run("restore begin", 0)
	expect.NoError(t, s.migrate())
	expect.Equal(t, "tables that the application may still read", harness.CountRows(t, s.old,
		`pg_class WHERE relnamespace = 'public'::regnamespace AND has_table_privilege('`+app+`', oid, 'SELECT')`), 2)
}
