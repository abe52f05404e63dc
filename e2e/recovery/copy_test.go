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

// moveTo gives the settings that the copy asks for.
func moveTo(t *testing.T, s *harness.Replica, target string) {
	s.Env["ASSENT_SECRET_KEY"] = strings.TrimSpace(run(t, s, "cat assent-data/secret.key", 0))
	s.Database, s.Env["ASSENT_DATABASE_URL"] = harness.Postgres, target
}

func TestACopyCarriesOnInPostgreSQL(t *testing.T) {
	t.Parallel()
	s, target := deploy(t, harness.SQLite).Restart(t), pgtest.NewDatabase(t)
	s.JoinByCode(t, ana, "weekly", "offers")
	s.Leave(t, ana, "offers")
	s.JoinByCode(t, dee, "weekly")
	run(t, s, "assent erase --keep proof "+dee+"; assent keys create app --scope all", 0)
	code := s.SignUp(t, ben, "weekly").Code
	s.SMTP.Stop()
	s.Verify(t, "42", "k", cy).Expect(t, http.StatusCreated)
	seq := lastSeq(t, s)
	views := func() string {
		return s.LookUp(t, ana).Expect(t, http.StatusOK).Body[:100] +
			run(t, s, "assent keys; assent export ledger 2>/dev/null; assent proof "+dee+" >/dev/null", 0)
	}
	before := views()

	copying := "NEW_DATABASE_URL='" + target + "'\n" + documented(t, "Move to PostgreSQL")
	run(t, s, copying, 1, "stop the server")
	s.Stop()
	run(t, s, copying, 0, "consent_events", "ASSENT_SECRET_KEY    what is in")
	for _, command := range []string{"serve", "erase " + ana, "backup a.db", "doctor"} {
		run(t, s, "timeout 30 assent "+command, 1, "has been copied to PostgreSQL")
	}
	run(t, s, "assent restore begin; assent restore finish --nothing-since", 0)
	run(t, s, copying, 1, "not empty")

	moveTo(t, s, target)
	s.SMTP.Resume()
	s.Restart(t)
	expect.Equal(t, "what is on record", views(), before)
	expect.Equal(t, "a code from before confirms", s.TryCode(t, ben, code), true)
	s.SMTP.Wait(t, cy)
	expect.Equal(t, "a retry is replayed", s.Verify(t, "42", "k", cy).Header.Get("Idempotent-Replayed"), "true")
	expect.Equal(t, "the feed goes on", strings.Contains(feedAfter(t, s, seq).Expect(t, http.StatusOK).Body, "subscription.confirmed"), true)
	run(t, s, "assent ledger verify", 0)
}

func TestAFailedCopyIsNotUsableAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	s, target := deploy(t, harness.SQLite).Restart(t), deploy(t, harness.Postgres)
	s.JoinByCode(t, ana, "weekly")
	s.Stop()
	copying := "assent copy --to '" + pgtest.ThroughPgBouncer(t, target.Env["ASSENT_DATABASE_URL"]) + "'"

	s.Exec(t, `CREATE TABLE unheard_of (n INTEGER)`)
	run(t, s, copying, 1, "table unheard_of", "SQLite is still the database")
	run(t, target, "timeout 30 assent serve", 1, "has not finished")
	run(t, target, "assent restore begin", 1, "has not finished")
	expect.Equal(t, "subscribers", target.Count(t, "subscribers"), 0)
	s.Exec(t, `DROP TABLE unheard_of`)

	// A column that rounds stands for anything that would change a value on its way.
	target.Exec(t, `ALTER TABLE attempts ALTER requested_at TYPE timestamptz(0)`)
	run(t, s, copying, 1, "table attempts", "not the same")
	target.Exec(t, `ALTER TABLE attempts ALTER requested_at TYPE timestamptz`)
	run(t, s, copying+" --json", 0, `{"name":"subscribers","rows":1}`)
}

func TestACopyRefusesBadInputAndPrintsNoPassword(t *testing.T) {
	t.Parallel()
	s, used := deploy(t, harness.SQLite).Restart(t), deploy(t, harness.Postgres)
	s.Stop()
	used.Restart(t).Stop()
	run(t, s, "assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "not empty")
	run(t, used, "assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "copies from SQLite")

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
		if output := run(t, s, "assent copy "+args, exit); strings.Contains(output, "hunter2") {
			t.Errorf("the password is in %q", output)
		}
	}
	run(t, s, "assent restore begin; assent copy --to '"+used.Env["ASSENT_DATABASE_URL"]+"'", 1, "has been restored")
}
