package privacy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// tell posts one of Resend's webhooks, of an event at some time.
func (s site) tell(t *testing.T, event string, at time.Time, data string) {
	t.Helper()
	webhook := resendtest.Webhook{
		ID:   fmt.Sprint("msg_", time.Now().UnixNano()),
		Body: fmt.Appendf(nil, `{"type": %q, "created_at": %q, "data": %s}`, event, at.Format(time.RFC3339Nano), data),
	}
	var headers []string
	for name, values := range webhook.Header(s.Clock.Now()) {
		headers = append(headers, name, values[0])
	}
	s.Do(t, http.MethodPost, "/webhooks/resend", string(webhook.Body), headers...).Expect(t, http.StatusOK)
}

func (s site) complain(t *testing.T, email string, at time.Time) {
	t.Helper()
	s.tell(t, "email.complained", at, fmt.Sprintf(`{"email_id": "1", "to": [%q]}`, email))
}

func (s site) importRow(t *testing.T, email, status string) (report object) {
	t.Helper()
	return s.Do(t, http.MethodPost, "/v1/imports?list=weekly&consent_source=form", "email,status\n"+email+","+status+"\n",
		"Authorization", "Bearer "+harness.APIKey).Expect(t, http.StatusOK).JSON(t)
}

func (s site) lift(t *testing.T, email string) harness.Reply {
	t.Helper()
	return s.Call(t, "/v1/suppressions/lift", object{"email": email, "reason": email + " called"})
}

// expectBlockedAndUnknown tries each way to mail an address, none of which may store it either.
func (s site) expectBlockedAndUnknown(t *testing.T, email string) {
	t.Helper()
	mails := s.SMTP.Count()
	s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
	expectFields(t, s.Verify(t, "stranger", "key", email).JSON(t), object{"code": "address_suppressed"})
	expectFields(t, s.importRow(t, email, "active"), object{"imported": 0})
	s.expectStanding(t, email, "suppressed", "suppressed")
	s.drainMail(t)
	expect.Equal(t, "mails sent", s.SMTP.Count(), mails)
	expectNoText(t, "a table", s.dump(t), email)
}

func TestASuppressionStaysWithTheFingerprintUntilItIsLifted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for email, keep := range map[string]string{ana: "fingerprint", ben: "proof"} {
			s.join(t, email, "weekly")
			complainedAt := s.Clock.Now()
			s.complain(t, email, complainedAt)
			s.erase(t, object{"email": email, "keep": keep})
			s.erase(t, object{"email": email, "keep": keep})
			s.expectBlockedAndUnknown(t, email)

			expectFields(t, s.lift(t, email).Expect(t, http.StatusOK).JSON(t), object{"erased": true, "suppressed": nil, "unsubscribe_url": nil})
			s.lift(t, email).Expect(t, http.StatusOK)
			s.expectNoTrace(t, email)
			s.complain(t, email, complainedAt) // a late copy of the old news
			link := s.signUp(t, email, "weekly").Link
			s.Clock.Advance(time.Minute)
			s.confirm(t, link)
			s.tell(t, "email.bounced", complainedAt, fmt.Sprintf(`{"email_id": "1", "to": [%q], "bounce": {"type": "Permanent"}}`, email))
			s.expectStanding(t, email, "confirmed", "not_subscribed")
		}
	})
}

func TestKeepingNothingForgetsASuppression(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.bounce(t, ana)
		s.erase(t, object{"email": ana})
		restore := s.backUp(t)
		expectInOrder(t, s.assent(t, "proof", ana).expectExit(t, 1).stderr, "only a fingerprint of that address is kept")
		receipt := s.erase(t, object{"email": ana, "keep": "nothing"})
		expectFields(t, receipt, object{"found": true})
		expectFields(t, s.erase(t, object{"email": ana, "keep": "nothing"}), object{"found": false})
		expect.Equal(t, "suppressions kept", s.count(t, "kept_suppressions"), 0)

		restore()
		s.expectStanding(t, ana, "suppressed", "suppressed")
		s.erase(t, object{"receipt": receipt})
		s.lift(t, ana).Expect(t, http.StatusNotFound)
		s.join(t, ana, "weekly")
	})
}

func TestASuppressionThatComesAfterAnErasureCounts(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for _, email := range []string{ana, ben} {
			s.join(t, email, "weekly")
			s.erase(t, object{"email": email})
		}
		s.bounce(t, ana)
		expectFields(t, s.importRow(t, ben, "complained"), object{"erased": 1})
		s.expectBlockedAndUnknown(t, ana)
		s.expectBlockedAndUnknown(t, ben)

		s.expectNoChange(t, func() { s.bounce(t, cy) }) // of somebody whom Assent never knew
	})
}

func TestErasingAUserKeepsTheSuppressionOfAnAddressThatOnlyTheyClaimed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.claim(t, "42", ana)
		s.bounce(t, ana)
		s.erase(t, object{"user_id": "42", "keep": "nothing"})
		s.expectBlockedAndUnknown(t, ana)

		// It was not its owner who was erased, so their opt-out is recorded like any other.
		s.Leave(t, ana, "weekly")
		expectFields(t, s.Subscriber(t, ana), object{"suppressed": "bounce"})
		s.lift(t, ana).Expect(t, http.StatusOK)
		s.join(t, ana, "offers")
		s.expectStanding(t, ana, "unsubscribed", "confirmed")
	})
}

func TestAnOptOutAfterAnErasureStoresNothingAndHolds(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		link := s.unsubscribeURL(t, ana, "weekly")
		s.erase(t, object{"email": ana})

		s.expectNoChange(t, func() {
			answer := s.Call(t, "/v1/unsubscribes", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
			expectFields(t, answer, object{"erased": true, "unsubscribed": true, "email": ana})
			s.Leave(t, ana, "weekly")
			s.oneClick(t, link).Expect(t, http.StatusOK)
			s.tell(t, "contact.updated", s.Clock.Now(), fmt.Sprintf(`{"id": "c1", "email": %q, "unsubscribed": true}`, ana))
		})
		expectFields(t, s.importRow(t, ana, "unsubscribed"), object{"erased": 1})
		expectFields(t, s.importRow(t, ana, "active"), object{"erased": 1})
		s.expectNoTrace(t, ana)

		s.join(t, ana, "offers")
		expectFields(t, s.importRow(t, ana, "active"), object{"kept_out": 1})
		s.expectStanding(t, ana, "not_subscribed", "confirmed")
	})
}

func TestEverySourceOfASuppressionStopsWaitingMailOfBothFlows(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		const erased, control = "erased@example.org", "control@example.org"
		s.erase(t, object{"email": erased})
		all := []string{ana, ben, cy, erased, control}
		for _, email := range all {
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
			s.Verify(t, email, "key", email).Expect(t, http.StatusCreated)
			if email != erased {
				s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
			}
		}
		s.importRow(t, ana, "complained")
		s.importRow(t, ben, "bounced")
		s.importRow(t, erased, "complained")
		s.complain(t, cy, s.Clock.Now())
		expect.Equal(t, "attempts that go on", s.count(t, `attempts WHERE status = 'pending'`), 2)

		s.Stop()
		for _, email := range all {
			s.SMTP.RefuseRecipient(email, "")
		}
		s.Clock.Advance(5 * time.Minute)
		s = s.restart(t, usual)
		s.drainMail(t)
		expect.Equal(t, "mails sent, both to the address that was left alone", s.SMTP.Count(), 2)
	})
}
