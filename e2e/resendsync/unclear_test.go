package resendsync_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

var importKinds = []string{"sync-imported", "sync-imported-opt-out", "sync-unclear", "bulk-sync"}

func expectMetrics(t *testing.T, s *harness.Replica, lines ...string) {
	t.Helper()
	expect.Text(t, s.Read(t, "/metrics").Expect(t, http.StatusOK).Body, lines...)
}

func TestAnUnclearReaderIsCountedUntilTheySignUpAndConfirm(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: false}}, ana, ben)
		awaitStall(t, s, http.MethodGet, "/contacts", func() {
			s.Import(t, "list=weekly&consent_source=old+form", "email,status\n"+ana+",active\n"+ben+",active\n"+cy+",active\n").Expect(t, http.StatusOK)
		})
		expectMetrics(t, s, `assent_outbox_jobs{kind="sync-imported",state="batched"} 3`, `assent_outbox_jobs{kind="bulk-sync",state="ready"} 1`)
		stop(s)
		launch(t, s)
		harness.Eventually(t, "the round is over", func() bool { return harness.CountRows(t, s.DB, `jobs WHERE kind = 'bulk-sync'`) == 0 })
		later(t, s)
		expectMetrics(t, s, `assent_outbox_jobs{kind="sync-unclear",state="dead"} 2`)
		for _, kind := range importKinds {
			expect.Equal(t, "a job of kind "+kind, program.Output(t, s.Env, "outbox", "list", "--kind", kind) != "No jobs match.\n", kind == "sync-unclear")
		}
		expect.Equal(t, "a retry of all that is dead", program.Output(t, s.Env, "outbox", "retry", "--state", "dead"), "Jobs retried: 0.\n")
		expect.Equal(t, "a retry of their kind", program.Output(t, s.Env, "outbox", "retry", "--state", "dead", "--kind", "sync-unclear"), "Jobs retried: 2.\n")
		later(t, s)
		harness.Eventually(t, "both are dead again", func() bool {
			return harness.CountRows(t, s.DB, `jobs WHERE kind = 'sync-unclear' AND state = 'dead'`) == 2
		})

		s.Subscribe(t, cy, weekly.key).Expect(t, http.StatusAccepted)
		code := signUp(t, s, ana, weekly)
		expect.Equal(t, "the mails", s.SMTP.Count(), 1)
		settle(t, s)
		expectBroadcasts(t, s, ana)

		s.ConfirmCode(t, ana, code)
		settle(t, s)
		expectOnly(t, s, ana, weekly)
		expect.Equal(t, "the ledger", ledgerOf(t, s, ana), []string{"imported weekly", "opt_in weekly"})
		expectBroadcasts(t, s, ben)
		expectMetrics(t, s, `assent_outbox_jobs{kind="sync-unclear",state="dead"} 1`, `assent_confirmed_readers{list="weekly"} 3`)
	})
}

func TestNoAlertLooksAtTheAgeOfAnImportsJobs(t *testing.T) {
	alerts, err := os.ReadFile("../../examples/alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	ages := regexp.MustCompile(`oldest_job_age_seconds(?:\{kind=~?"([^"]*)")?`).FindAllStringSubmatch(string(alerts), -1)
	if len(ages) == 0 {
		t.Fatal("no alert looks at any job's age")
	}
	for _, age := range ages {
		if age[1] == "" || slices.ContainsFunc(importKinds, regexp.MustCompile("^(?:"+age[1]+")$").MatchString) {
			t.Errorf("%s takes in an import's jobs", age[0])
		}
	}
}

func TestAReplaySaysThatThereAreNoWebhooks(t *testing.T) {
	s := startSynced(t, harness.SQLite)
	expect.Text(t, s.Call(t, "/v1/webhooks/replay", object{"after": 0}).Expect(t, http.StatusUnprocessableEntity).Body, "have no [[webhooks]]")
}
