package recovery_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func (s *site) execute(statement string) {
	s.t.Helper()
	db := s.SQL(s.t)
	defer db.Close()
	_, err := db.Exec(statement)
	expect.NoError(s.t, err)
}

// moveTo gives the settings that the copy asks for.
func (s *site) moveTo(target string) {
	s.Env["ASSENT_SECRET_KEY"] = strings.TrimSpace(s.run("cat assent-data/secret.key", 0))
	s.Database, s.Env["ASSENT_DATABASE_URL"] = harness.Postgres, target
}

func TestACopyCarriesOnInPostgreSQL(t *testing.T) {
	t.Parallel()
	s, target := deploy(t, harness.SQLite).start(), pgtest.NewDatabase(t)
	s.join(ana, "weekly", "offers")
	s.Leave(s.t, ana, "offers")
	s.join(dee, "weekly")
	s.run("assent erase --keep proof "+dee+"; assent keys create app --scope all", 0)
	code := s.signUp(ben, "weekly")
	s.SMTP.Stop()
	s.Verify(t, "42", "k", cy).Expect(t, http.StatusCreated)
	seq := s.lastSeq()
	views := func() string {
		return s.LookUp(t, ana).Expect(t, http.StatusOK).Body[:100] +
			s.run("assent keys; assent export ledger 2>/dev/null; assent proof "+dee+" >/dev/null", 0)
	}
	before := views()

	copying := "NEW_DATABASE_URL='" + target + "'\n" + documented(t, "Move to PostgreSQL")
	s.run(copying, 1, "stop the server")
	s.Stop()
	s.run(copying, 0, "consent_events", "ASSENT_SECRET_KEY    what is in")
	for _, command := range []string{"serve", "erase " + ana, "backup a.db", "doctor"} {
		s.run("timeout 30 assent "+command, 1, "has been copied to PostgreSQL")
	}
	s.run("assent restore begin; assent restore finish --nothing-since", 0)
	s.run(copying, 1, "not empty")

	s.moveTo(target)
	s.SMTP.Resume()
	s.start()
	expect.Equal(t, "what is on record", views(), before)
	expect.Equal(t, "a code from before confirms", s.confirms(ben, code), true)
	s.SMTP.Wait(t, cy)
	expect.Equal(t, "a retry is replayed", s.Verify(t, "42", "k", cy).Header.Get("Idempotent-Replayed"), "true")
	expect.Equal(t, "the feed goes on", strings.Contains(s.feedAfter(seq).Expect(t, http.StatusOK).Body, "subscription.confirmed"), true)
	s.run("assent ledger verify", 0)
}

func TestAFailedCopyIsNotUsableAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	s, target := deploy(t, harness.SQLite).start(), deploy(t, harness.Postgres)
	s.join(ana, "weekly")
	s.Stop()
	copying := "assent copy --to '" + pgtest.ThroughPgBouncer(t, target.Env["ASSENT_DATABASE_URL"]) + "'"

	s.execute(`CREATE TABLE unheard_of (n INTEGER)`)
	s.run(copying, 1, "table unheard_of", "SQLite is still the database")
	target.run("timeout 30 assent serve", 1, "has not finished")
	target.run("assent restore begin", 1, "has not finished")
	expect.Equal(t, "subscribers", target.Count(t, "subscribers"), 0)
	s.execute(`DROP TABLE unheard_of`)

	// A column that rounds stands for anything that would change a value on its way.
	target.execute(`ALTER TABLE attempts ALTER requested_at TYPE timestamptz(0)`)
	s.run(copying, 1, "table attempts", "not the same")
	target.execute(`ALTER TABLE attempts ALTER requested_at TYPE timestamptz`)
	s.run(copying+" --json", 0, `{"name":"subscribers","rows":1}`)
}

func TestACopyRefusesBadInputAndPrintsNoPassword(t *testing.T) {
	t.Parallel()
	s, used := deploy(t, harness.SQLite).start(), deploy(t, harness.Postgres)
	s.Stop()
	used.start().Stop()
	s.run("assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "not empty")
	used.run("assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "copies from SQLite")

	server, err := url.Parse(used.Env["ASSENT_DATABASE_URL"])
	expect.NoError(t, err)
	at := "@" + server.Host + server.Path
	for args, exit := range map[string]int{
		"--to postgres://assent:hunter2" + at:   1,
		"--to postgres://assent:hunter2%" + at:  1,
		"--to postgres://assent:1/hunter2" + at: 2,
		"--to postgres://assent:a@hunter2" + at: 2,
		"--to mysql://assent:hunter2" + at:      2,
		"postgres://assent:hunter2" + at:        2,
		"--to x postgres://assent:hunter2" + at: 2,
	} {
		if output := s.run("assent copy "+args, exit); strings.Contains(output, "hunter2") {
			t.Errorf("the password is in %q", output)
		}
	}
	s.run("assent restore begin; assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "has been restored")
}
