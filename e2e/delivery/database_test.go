package delivery_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

// takeDatabaseAway makes the database useless to the server. PostgreSQL drops
// and refuses its connections; SQLite's file is locked by another program.
func takeDatabaseAway(t *testing.T, d *harness.Deployment) (giveBack func()) {
	t.Helper()
	operator := *d
	away, back := []string{`BEGIN IMMEDIATE`}, `ROLLBACK`
	if d.Database == harness.Postgres {
		server, err := url.Parse(d.Env["ASSENT_DATABASE_URL"])
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimPrefix(server.Path, "/")
		server.Path = "/postgres" // a database cannot be closed from inside
		operator.Env = map[string]string{"ASSENT_DATABASE_URL": server.String()}
		away = []string{
			`ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS false`,
			`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '` + name + `'`,
		}
		back = `ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS true`
	}

	db := operator.SQL(t)
	db.SetMaxOpenConns(1)
	run := func(statements ...string) {
		for _, statement := range statements {
			if _, err := db.Exec(statement); err != nil {
				t.Fatal(err)
			}
		}
	}
	run(away...)
	return func() { run(back) }
}

func TestCallersGet503WhileTheDatabaseIsAwayAndNothingAcknowledgedIsLost(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseSender(harness.RelayDown)
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		awaitFailures(t, d, 1)

		giveBack := takeDatabaseAway(t, d)
		var callers sync.WaitGroup
		for name, call := range map[string]func() harness.Reply{
			"signup":       func() harness.Reply { return r.Subscribe(t, "turned-away@example.org") },
			"resend":       func() harness.Reply { return r.Post(t, "/api/newsletter/resend", harness.Object{"email": ana}) },
			"verification": func() harness.Reply { return r.Verify(t, ben, "first", ben) },
			"opt-out":      func() harness.Reply { return r.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}) },
		} {
			callers.Go(func() {
				if reply := call(); reply.Status != http.StatusServiceUnavailable {
					t.Errorf("the %s got %d, want 503: %s", name, reply.Status, reply.Body)
				}
			})
		}
		callers.Wait()
		r.Do(t, http.MethodGet, "/healthz", "").Expect(t, http.StatusOK)

		giveBack()
		d.SMTP.RefuseSender("")
		harness.Eventually(t, "the retried request is taken", func() bool { return r.Verify(t, ben, "first", ben).Status == http.StatusCreated })
		expectOneEach(t, d, ana, ben)
		confirm(t, r, r, ana, d.SMTP.Wait(t, ana).Link)
	})
}
