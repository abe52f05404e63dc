package resendsync_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

var importKinds = []string{"sync-imported", "sync-imported-opt-out", "sync-unclear", "bulk-sync"}

func (s *site) expectMetrics(lines ...string) {
	s.t.Helper()
	expect.Text(s.t, s.Read(s.t, "/metrics").Expect(s.t, http.StatusOK).Body, lines...)
}

func TestAnUnclearReaderIsCountedUntilTheySignUpAndConfirm(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: false}}, ana, ben)
		s.awaitStall(http.MethodGet, "/contacts", func() {
			s.upload("", "email,status\n"+ana+",active\n"+ben+",active\n"+cy+",active\n").Expect(t, http.StatusOK)
		})
		s.expectMetrics(`assent_outbox_jobs{kind="sync-imported",state="batched"} 3`, `assent_outbox_jobs{kind="bulk-sync",state="ready"} 1`)
		s.stop()
		s.launch()
		harness.Eventually(t, "the round is over", func() bool { return s.count(`jobs WHERE kind = 'bulk-sync'`) == 0 })
		s.later()
		s.expectMetrics(`assent_outbox_jobs{kind="sync-unclear",state="dead"} 2`)
		for _, kind := range importKinds {
			expect.Equal(s.t, "a job of kind "+kind, s.assent("outbox", "list", "--kind", kind) != "There is no such job.\n", kind == "sync-unclear")
		}
		expect.Equal(s.t, "a retry of all that is dead", s.assent("outbox", "retry", "--state", "dead"), "Jobs retried: 0.\n")
		expect.Equal(s.t, "a retry of their kind", s.assent("outbox", "retry", "--state", "dead", "--kind", "sync-unclear"), "Jobs retried: 2.\n")
		s.later()
		harness.Eventually(t, "both are dead again", func() bool { return s.count(`jobs WHERE kind = 'sync-unclear' AND state = 'dead'`) == 2 })

		s.Subscribe(t, cy, weekly.key).Expect(t, http.StatusAccepted)
		code := s.signUp(ana, weekly)
		expect.Equal(s.t, "the mails", s.SMTP.Count(), 1)
		s.settle()
		s.expectBroadcasts(ana)

		s.confirm(ana, code)
		s.settle()
		s.expectOnly(ana, weekly)
		expect.Equal(s.t, "the ledger", s.ledger(ana), []string{"imported weekly", "opt_in weekly"})
		s.expectBroadcasts(ben)
		s.expectMetrics(`assent_outbox_jobs{kind="sync-unclear",state="dead"} 1`, `assent_confirmed_readers{list="weekly"} 3`)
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
	s := start(t, harness.SQLite)
	expect.Text(s.t, s.Call(t, "/v1/webhooks/replay", object{"after": 0}).Expect(t, http.StatusUnprocessableEntity).Body, "have no [[webhooks]]")
}
