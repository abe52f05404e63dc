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
	d := deploy(t, db, weekly+`resend_topic_id = "weekly-topic"`+"\n"+moreLists)
	addResend(t, d).StartOutage(resendtest.Unavailable())
	return d
}

func TestFirstPressRecordsConsentAndLaterOnesAddNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploySynced(t, db, offers)
		replicas := [2]site{{d.Start(t)}, {d.Start(t)}}
		s := replicas[0]

		for i, email := range []string{ana, ben, cy} {
			m := s.signUp(t, email, "weekly", "offers")
			tab := s.browser(t).open(m.Link)
			expect.Equal(t, "syncs before the press", s.Count(t, syncJobs), i)

			replies := harness.AtOnce(12, func(i int) harness.Reply { return tab.post(replicas[i%2]) })
			expectRedirect(t, replies[0], origin+"/newsletter/confirmed")
			for _, reply := range replies {
				expectSameAnswer(t, "a simultaneous press", reply, replies[0])
			}
			s.expectConsent(t, email, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
			expect.Equal(t, "syncs after the press", s.Count(t, syncJobs), i+1)

			s.expectNoChange(t, func() {
				expectSameAnswer(t, "a later press", tab.post(s), replies[0])
				expectRedirect(t, s.EnterCode(t, "newsletter", email, m.Code), origin+"/newsletter/confirmed")
			})
		}
	})
}

func TestStateLedgerAndSyncCommitTogether(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := site{deploySynced(t, db, "").Start(t)}
		tab := s.browser(t).open(s.signUp(t, ana).Link)

		for _, table := range []string{"consent_events", "jobs"} {
			mend := s.failInserts(t, table)
			s.expectNoChange(t, func() { tab.press().Expect(t, http.StatusInternalServerError) })
			mend()
		}
		tab.press().expectAt("/newsletter/confirmed")
		s.expectConfirmed(t, ana)
		expect.Equal(t, "syncs", s.Count(t, syncJobs), 1)
	})
}

func TestNoSyncIsQueuedForAListThatIsNotAtResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.join(t, ana)
		s.Leave(t, ana, "")
		expect.Equal(t, "jobs", s.Count(t, "jobs"), 0)
	})
}
