package resendsync_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestHardBouncesAndComplaintsSuppressAndSoftBouncesDoNot(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben, cy)
		s.resend.Bounce(ana, true)
		s.resend.Complain(ben)
		s.resend.Bounce(cy, false)
		s.settle()

		var verdicts struct{ Data []struct{ Allowed bool } }
		s.decode(s.Call(t, "/v1/eligibility", object{"list": weekly.key, "emails": []string{ana, ben, cy}}).Expect(t, http.StatusOK).Body, &verdicts)
		expect.Equal(s.t, "who is eligible", verdicts.Data, []struct{ Allowed bool }{{false}, {false}, {true}})
		for email, cause := range map[string]string{ana: "bounce", ben: "complaint", cy: ""} {
			expect.Equal(s.t, "the suppression of "+email, s.subscriber(email).Suppressed, cause)
		}
		// A bounce is not the reader's word, and a complaint is.
		s.expectSinceJoining(ana)
		s.expectSinceJoining(ben, "opt_out everything by resend:complaint")
		s.expectSinceJoining(cy)

		s.resend.Unsuppress(ben)
		s.lift(ben, "Pressed by mistake.")
		s.settle()
		s.expectOnly(ben)
	})
}

func (s *site) lift(email, reason string) {
	s.t.Helper()
	s.Call(s.t, "/v1/suppressions/lift", object{"email": email, "reason": reason}).Expect(s.t, http.StatusOK)
}

func TestASuppressedAddressGetsNoMailUntilAnOperatorLiftsThatOnTheRecord(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// Mail goes by SMTP, so Resend's own suppression list hides nothing.
		s := start(t, db)
		s.join(ana, weekly)
		s.later()
		bounces := s.webhooksOf(func() {
			s.resend.Bounce(ana, true)
			s.resend.Bounce(ana, true)
		})
		s.deliver(bounces[0])

		s.Subscribe(t, ana, offers.key).Expect(t, http.StatusAccepted)
		s.Call(t, "/v1/subscriptions", object{"email": "ANA@example.org", "consent": true, "list": offers.key}).Expect(t, http.StatusAccepted)
		expect.Text(s.t, s.Verify(t, "1", "refused", ana).Expect(t, http.StatusUnprocessableEntity).Body, "address_suppressed")
		s.later()
		expect.Equal(s.t, "mails while suppressed", s.SMTP.Count(), 1)

		s.lift(ana, "The mailbox is back.")
		s.deliver(bounces[1])
		s.join(ana, offers)
		s.verify(ana)
		expect.Equal(s.t, "mails after the lift and a late bounce", s.SMTP.Count(), 3)

		type suppression struct {
			Lifted bool
			Reason string
		}
		var proof struct{ Suppressions []suppression }
		s.decode(s.Read(t, "/v1/subscribers/"+s.subscriber(ana).ID+"/proof").Expect(t, http.StatusOK).Body, &proof)
		expect.Equal(s.t, "the proof", proof.Suppressions, []suppression{{false, "bounce"}, {true, "The mailbox is back."}})

		s.later()
		s.deliver(s.webhooksOf(func() { s.resend.Bounce(ana, true) })...)
		expect.Equal(s.t, "the suppression after a new bounce", s.subscriber(ana).Suppressed, "bounce")
	})
}

func TestMailThatWaitsIsDroppedWhenItsAddressIsSuppressed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.SMTP.RefuseRecipient(ana, "451 Try later")
		s.Subscribe(t, ana, weekly.key).Expect(t, http.StatusAccepted)
		s.Verify(t, "1", "first", ana).Expect(t, http.StatusCreated)
		harness.Eventually(t, "both mails wait for another try", func() bool { return s.count("jobs WHERE problem <> '' AND lease IS NULL") == 2 })
		s.resend.Bounce(ana, true)
		s.awaitWebhooks()
		s.SMTP.RefuseRecipient(ana, "")
		s.settle()
		expect.Equal(s.t, "mails", s.SMTP.Count(), 0)
	})
}

func TestDeliveryEventsReachTheirAttemptInAnyOrder(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{}).mailThroughResend().start()
		s.resend.Suppress(dee)
		ids := map[string]string{}
		webhooks := s.webhooksOf(func() {
			for _, email := range []string{ana, ben, cy, dee} {
				ids[email] = s.verify(email)
			}
			s.resend.Bounce(ben, true)
			s.resend.Fail(cy, "reached_daily_quota")
		})
		s.expectDelivery(ids[ana], "sent")

		// The fake reports every mail as delivered, which one that failed never is.
		webhooks = slices.DeleteFunc(webhooks, func(w resendtest.Webhook) bool { return w.Email == cy && w.Type == "email.delivered" })
		slices.Reverse(webhooks)
		s.deliver(webhooks...)
		for email, delivery := range map[string]string{ana: "delivered", ben: "bounced", cy: "failed", dee: "failed"} {
			s.expectDelivery(ids[email], delivery)
		}
		for _, email := range []string{ben, dee} {
			expect.Text(s.t, s.Verify(t, email, "second", email).Expect(t, http.StatusUnprocessableEntity).Body, "address_suppressed")
		}
	})
}

func TestADeliveryEventThatBeatsTheSendsReplyIsKept(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{}).mailThroughResend().start()
		s.resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + webhookPath, BeforeReply: true})
		s.expectDelivery(s.verify(ana), "delivered")
		s.expectDelivery(s.verify("bounced@resend.dev"), "bounced")
		s.join(ben, weekly)
		s.settle()
		s.expectOnly(ben, weekly)
	})
}
