package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func importRow(t *testing.T, s *harness.Replica, email, status string) (report object) {
	t.Helper()
	return s.Do(t, http.MethodPost, "/v1/imports?list=weekly&consent_source=form", "email,status\n"+email+","+status+"\n",
		"Authorization", "Bearer "+harness.APIKey).Expect(t, http.StatusOK).JSON(t)
}

func lift(t *testing.T, s *harness.Replica, email string) harness.Reply {
	t.Helper()
	return s.Call(t, "/v1/suppressions/lift", object{"email": email, "reason": email + " called"})
}

// expectBlockedAndUnknown tries each way to mail an address, none of which may store it either.
func expectBlockedAndUnknown(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	mails := s.SMTP.Count()
	s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
	expect.Fields(t, s.Verify(t, "stranger", "key", email).JSON(t), object{"code": "address_suppressed"})
	expect.Fields(t, importRow(t, s, email, "active"), object{"imported": 0})
	expectEligibility(t, s, email, "suppressed", "suppressed")
	drainMail(t, s)
	expect.Equal(t, "mails sent", s.SMTP.Count(), mails)
	expect.NoText(t, dumpTables(t, s), email)
}

func TestASuppressionStaysWithTheFingerprintUntilItIsLifted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for email, keep := range map[string]string{ana: "fingerprint", ben: "proof"} {
			s.Join(t, email, "weekly")
			complainedAt := s.Clock.Now()
			s.Complain(t, email, complainedAt)
			s.Erase(t, object{"email": email, "keep": keep})
			s.Erase(t, object{"email": email, "keep": keep})
			expectBlockedAndUnknown(t, s, email)

			expect.Fields(t, lift(t, s, email).Expect(t, http.StatusOK).JSON(t), object{"erased": true, "suppressed": nil, "unsubscribe_url": expect.Absent})
			lift(t, s, email).Expect(t, http.StatusOK)
			expectNotStored(t, s, email)
			s.Complain(t, email, complainedAt) // a late copy of the old news
			link := s.SignUp(t, email, "weekly").Link
			s.Clock.Advance(time.Minute)
			s.Confirm(t, link)
			s.Report(t, "email.bounced", complainedAt, fmt.Sprintf(`{"email_id": "1", "to": [%q], "bounce": {"type": "Permanent"}}`, email))
			expectEligibility(t, s, email, "confirmed", "not_subscribed")
		}
	})
}

func TestKeepingNothingForgetsASuppression(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Bounce(t, ana)
		s.Erase(t, object{"email": ana})
		restore := backUp(t, s)
		expect.InOrder(t, program.Run(t.Context(), s.Env, "proof", ana).Expect(t, 1).Stderr, "only a fingerprint of that address is kept")
		receipt := s.Erase(t, object{"email": ana, "keep": "nothing"})
		expect.Fields(t, receipt, object{"found": true})
		expect.Fields(t, s.Erase(t, object{"email": ana, "keep": "nothing"}), object{"found": false})
		expect.Equal(t, "suppressions kept", s.Count(t, "kept_suppressions"), 0)

		restore()
		expectEligibility(t, s, ana, "suppressed", "suppressed")
		s.Erase(t, object{"receipt": receipt})
		lift(t, s, ana).Expect(t, http.StatusNotFound)
		s.Join(t, ana, "weekly")
	})
}

func TestASuppressionThatComesAfterAnErasureCounts(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for _, email := range []string{ana, ben} {
			s.Join(t, email, "weekly")
			s.Erase(t, object{"email": email})
		}
		s.Bounce(t, ana)
		expect.Fields(t, importRow(t, s, ben, "complained"), object{"erased": 1})
		expectBlockedAndUnknown(t, s, ana)
		expectBlockedAndUnknown(t, s, ben)

		expectNoChange(t, s, func() { s.Bounce(t, cy) }) // of somebody whom Assent never knew
	})
}

func TestErasingAUserKeepsTheSuppressionOfAnAddressThatOnlyTheyClaimed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		claim(t, s, "42", ana)
		s.Bounce(t, ana)
		s.Erase(t, object{"user_id": "42", "keep": "nothing"})
		expectBlockedAndUnknown(t, s, ana)

		// It was not its owner who was erased, so their opt-out is recorded like any other.
		s.Leave(t, ana, "weekly")
		expect.Fields(t, s.Subscriber(t, ana), object{"suppressed": "bounce"})
		lift(t, s, ana).Expect(t, http.StatusOK)
		s.Join(t, ana, "offers")
		expectEligibility(t, s, ana, "unsubscribed", "confirmed")
	})
}

func TestAnOptOutAfterAnErasureStoresNothingAndHolds(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		link := unsubscribeURL(t, s, ana, "weekly")
		s.Erase(t, object{"email": ana})

		expectNoChange(t, s, func() {
			answer := s.Call(t, "/v1/unsubscribes", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
			expect.Fields(t, answer, object{"erased": true, "unsubscribed": true, "email": ana})
			s.Leave(t, ana, "weekly")
			oneClick(t, s, link).Expect(t, http.StatusOK)
			s.Report(t, "contact.updated", s.Clock.Now(), fmt.Sprintf(`{"id": "c1", "email": %q, "unsubscribed": true}`, ana))
		})
		expect.Fields(t, importRow(t, s, ana, "unsubscribed"), object{"erased": 1})
		expect.Fields(t, importRow(t, s, ana, "active"), object{"erased": 1})
		expectNotStored(t, s, ana)

		s.Join(t, ana, "offers")
		expect.Fields(t, importRow(t, s, ana, "active"), object{"kept_out": 1})
		expectEligibility(t, s, ana, "not_subscribed", "confirmed")
	})
}

func TestEverySourceOfASuppressionStopsWaitingMailOfBothFlows(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		const erased, control = "erased@example.org", "control@example.org"
		s.Erase(t, object{"email": erased})
		all := []string{ana, ben, cy, erased, control}
		for _, email := range all {
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
			s.Verify(t, email, "key", email).Expect(t, http.StatusCreated)
			if email != erased {
				s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
			}
		}
		importRow(t, s, ana, "complained")
		importRow(t, s, ben, "bounced")
		importRow(t, s, erased, "complained")
		s.Complain(t, cy, s.Clock.Now())
		expect.Equal(t, "attempts that go on", s.Count(t, `attempts WHERE status = 'pending'`), 2)

		s.Stop()
		for _, email := range all {
			s.SMTP.RefuseRecipient(email, "")
		}
		s.Clock.Advance(5 * time.Minute)
		s = s.Reconfigure(t, usual)
		drainMail(t, s)
		expect.Equal(t, "mails sent, both to the address that was left alone", s.SMTP.Count(), 2)
	})
}
