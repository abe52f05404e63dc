package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const syncJobs = `jobs WHERE kind = 'sync'`

// deploySynced has a Resend that is down, so that syncs stay in the outbox to be counted.
func deploySynced(t *testing.T, db harness.Database, moreLists string) *harness.Deployment {
	d := harness.Deploy(t, db, harness.Public(harness.Weekly+`resend_topic_id = "weekly-topic"`+"\n"+moreLists))
	d.AddResend(t, resendtest.Options{}).StartOutage(resendtest.Unavailable())
	return d
}

func TestFirstPressRecordsConsentAndLaterOnesAddNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploySynced(t, db, harness.Offers)
		replicas := [2]*harness.Replica{d.Start(t), d.Start(t)}
		s := replicas[0]

		for i, email := range []string{ana, ben, cy} {
			m := s.SignUp(t, email, "weekly", "offers")
			tab := s.Browser(t).Open(m.Link)
			expect.Equal(t, "syncs before the press", s.Count(t, syncJobs), i)

			replies := harness.AtOnce(12, func(i int) harness.Reply { return tab.PostTo(replicas[i%2]) })
			expectRedirect(t, replies[0], harness.Origin+"/newsletter/confirmed")
			for _, reply := range replies {
				expectSameAnswer(t, "a simultaneous press", reply, replies[0])
			}
			expectConsent(t, s, email, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
			expect.Equal(t, "syncs after the press", s.Count(t, syncJobs), i+1)

			expectNoChange(t, s, func() {
				expectSameAnswer(t, "a later press", tab.PostTo(s), replies[0])
				expectRedirect(t, s.EnterCode(t, "newsletter", email, m.Code), harness.Origin+"/newsletter/confirmed")
			})
		}
	})
}

func TestStateLedgerAndSyncCommitTogether(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, "").Start(t)
		tab := s.Browser(t).Open(s.SignUp(t, ana).Link)

		for _, table := range []string{"consent_events", "jobs"} {
			mend := failInserts(t, s, table)
			expectNoChange(t, s, func() { tab.Press().Expect(t, http.StatusInternalServerError) })
			mend()
		}
		tab.Press().ExpectAt("/newsletter/confirmed")
		expectConfirmed(t, s, ana)
		expect.Equal(t, "syncs", s.Count(t, syncJobs), 1)
	})
}

func TestNoSyncIsQueuedForAListThatIsNotAtResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.Join(t, ana)
		s.Leave(t, ana, "")
		expect.Equal(t, "jobs", s.Count(t, "jobs"), 0)
	})
}
