package flows_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestLedgerKeepsWhatTheReaderWasShown(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		before := harness.Start(t, db, harness.Public(behindProxy+harness.Weekly))
		before.Post(t, subscribePath, object{"email": ana, "consent": true, "source": "footer"}, forwardedFor, "203.0.113.7").Expect(t, http.StatusAccepted)
		toAna, toBen := before.NextMail(t, ana), before.SignUp(t, ben)
		before.Stop()

		const newWording = "Send me anything."
		before.Configure(t, behindProxy+strings.NewReplacer(harness.WeeklyWording, newWording, "-1", "-2").Replace(harness.Weekly))
		s := before.Start(t)
		s.Clock.Advance(10 * time.Minute)
		tab := s.Browser(t, forwardedFor, "198.51.100.9").Open(toAna.Link)
		expect.Text(t, tab.Body, harness.WeeklyWording)
		tab.Press()
		s.EnterCode(t, "newsletter", ben, toBen.Code).Expect(t, http.StatusSeeOther)
		s.Join(t, cy)
		optIn := s.Ledger(t, ana)[0]

		s.Clock.Advance(365 * day)
		s.Call(t, "/v1/unsubscribes", object{"email": ana, "list": "weekly", "source": "support"}).Expect(t, http.StatusOK)
		ledger, signup := s.Ledger(t, ana), s.Signups(t, ana)[0]["attempt"].(object)
		expect.Equal(t, "the opt-in a year on", ledger[0], optIn)
		expect.Fields(t, optIn, object{
			"action": "opt_in", "list": "weekly", "source": "footer", "occurred_at": signup["consumed_at"],
			"consent_text": harness.WeeklyWording, "form_version": "form-1", "policy_version": "policy-1",
		})
		expect.Fields(t, ledger[1], object{"action": "opt_out", "list": "weekly", "source": "support"})
		expect.Fields(t, signup, object{"request_ip": "203.0.113.7", "confirm_ip": "198.51.100.9", "confirmed_by": "link"})

		requested, confirmed, left := harness.TimeOf(t, signup["created_at"]), harness.TimeOf(t, optIn["occurred_at"]), harness.TimeOf(t, ledger[1]["occurred_at"])
		if confirmed.Sub(requested) < 10*time.Minute || left.Sub(confirmed) < 365*day {
			t.Errorf("requested at %v, confirmed at %v and left at %v", requested, confirmed, left)
		}
		expect.Fields(t, s.Signups(t, ben)[0]["attempt"].(object), object{"confirmed_by": "code"})
		expect.Fields(t, s.Ledger(t, cy)[0], object{"consent_text": newWording, "form_version": "form-2", "policy_version": "policy-2"})
	})
}

func TestDatabaseRefusesToChangeTheLedger(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.Join(t, ana)
		s.Leave(t, ana, "")

		const into = `INTO consent_events (id, subscriber_id, position, attempt_id, list, occurred_at, action, source) `
		const samePlace = into + `SELECT id, subscriber_id, position, attempt_id, list, occurred_at, 'opt_in', 'forged' FROM consent_events WHERE action = 'opt_out'`
		const sameAttempt = into + `SELECT id, subscriber_id, 9, attempt_id, list, occurred_at, action, 'forged' FROM consent_events WHERE action = 'opt_in'`
		expectNoChange(t, s, func() {
			for _, statement := range []string{
				`UPDATE consent_events SET consent_text = 'Send me anything.'`,
				`DELETE FROM consent_events WHERE action = 'opt_out'`,
				`DELETE FROM consent_events`,
				`INSERT ` + samePlace + ` ON CONFLICT (subscriber_id, position) DO UPDATE SET action = 'opt_in'`,
				s.Dialect(`REPLACE `+samePlace, `TRUNCATE consent_events`),
				s.Dialect(`REPLACE `+sameAttempt, `TRUNCATE subscribers, consent_events CASCADE`),
			} {
				_, err := tryExec(t, s, statement)
				expectRefusedBy(t, err, "append-only")
			}
		})
	})
}
