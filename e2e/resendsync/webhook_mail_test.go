package resendsync_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestHardBouncesAndComplaintsSuppressAndSoftBouncesDoNot(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben, cy)
		s.Resend.Bounce(ana, true)
		s.Resend.Complain(ben)
		s.Resend.Bounce(cy, false)
		settle(t, s)

		var verdicts struct{ Data []struct{ Allowed bool } }
		decode(t, s.Call(t, "/v1/eligibility", object{"list": weekly.key, "emails": []string{ana, ben, cy}}).Expect(t, http.StatusOK).Body, &verdicts)
		expect.Equal(t, "who is eligible", verdicts.Data, []struct{ Allowed bool }{{false}, {false}, {true}})
		for email, cause := range map[string]string{ana: "bounce", ben: "complaint", cy: ""} {
			expect.Equal(t, "the suppression of "+email, subscriberOf(t, s, email).Suppressed, cause)
		}
		// A bounce is not the reader's word, and a complaint is.
		expectSinceJoining(t, s, ana)
		expectSinceJoining(t, s, ben, "opt_out everything by resend:complaint")
		expectSinceJoining(t, s, cy)

		// A lift on either side reaches the other, and gives no consent back.
		later(t, s)
		s.Resend.Unsuppress(ana)
		lift(t, s, ben, "Pressed by mistake.")
		settle(t, s)
		expect.Equal(t, "the suppression of "+ana, subscriberOf(t, s, ana).Suppressed, "")
		expect.Equal(t, "Resend suppresses "+ben, s.Resend.IsSuppressed(ben), false)
		expectOnly(t, s, ana, weekly, offers)
		expectOnly(t, s, ben)
	})
}

func lift(t *testing.T, s *harness.Replica, email, reason string) {
	t.Helper()
	s.Call(t, "/v1/suppressions/lift", object{"email": email, "reason": reason}).Expect(t, http.StatusOK)
}

func TestASuppressedAddressGetsNoMailUntilAnOperatorLiftsThatOnTheRecord(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// Mail goes by SMTP, so Resend's own suppression list hides nothing.
		s := startSynced(t, db)
		join(t, s, ana, weekly)
		later(t, s)
		bounces := webhooksOf(t, s, func() {
			s.Resend.Bounce(ana, true)
			s.Resend.Bounce(ana, true)
		})
		s.DeliverWebhooks(t, bounces[0])

		s.Subscribe(t, ana, offers.key).Expect(t, http.StatusAccepted)
		s.Call(t, "/v1/subscriptions", object{"email": "ANA@example.org", "consent": true, "list": offers.key}).Expect(t, http.StatusAccepted)
		expect.Text(t, s.Verify(t, "1", "refused", ana).Expect(t, http.StatusUnprocessableEntity).Body, "address_suppressed")
		later(t, s)
		expect.Equal(t, "mails while suppressed", s.SMTP.Count(), 1)

		lift(t, s, ana, "The mailbox is back.")
		s.DeliverWebhooks(t, bounces[1])
		join(t, s, ana, offers)
		verify(t, s, ana)
		expect.Equal(t, "mails after the lift and a late bounce", s.SMTP.Count(), 3)

		type suppression struct {
			Lifted bool
			Reason string
		}
		var proof struct{ Suppressions []suppression }
		decode(t, s.Read(t, "/v1/subscribers/"+subscriberOf(t, s, ana).ID+"/proof").Expect(t, http.StatusOK).Body, &proof)
		expect.Equal(t, "the proof", proof.Suppressions, []suppression{{false, "bounce"}, {true, "The mailbox is back."}})

		later(t, s)
		s.DeliverWebhooks(t, webhooksOf(t, s, func() { s.Resend.Bounce(ana, true) })...)
		expect.Equal(t, "the suppression after a new bounce", subscriberOf(t, s, ana).Suppressed, "bounce")
	})
}

func TestMailThatWaitsIsDroppedWhenItsAddressIsSuppressed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.SMTP.RefuseRecipient(ana, "451 Try later")
		s.Subscribe(t, ana, weekly.key).Expect(t, http.StatusAccepted)
		s.Verify(t, "1", "first", ana).Expect(t, http.StatusCreated)
		harness.Eventually(t, "both mails wait for another try", func() bool { return harness.CountRows(t, s.DB, "jobs WHERE problem <> '' AND lease IS NULL") == 2 })
		s.Resend.Bounce(ana, true)
		s.AwaitWebhooks(t)
		s.SMTP.RefuseRecipient(ana, "")
		settle(t, s)
		expect.Equal(t, "mails", s.SMTP.Count(), 0)
	})
}

func TestDeliveryEventsReachTheirAttemptInAnyOrder(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := launchAndReconcile(t, mailThroughResend(deploySynced(t, db, resendtest.Options{})))
		s.Resend.Suppress(dee)
		ids := map[string]string{}
		webhooks := webhooksOf(t, s, func() {
			for _, email := range []string{ana, ben, cy, dee} {
				ids[email] = verify(t, s, email)
			}
			s.Resend.Bounce(ben, true)
			s.Resend.Fail(cy, "reached_daily_quota")
		})
		expectDelivery(t, s, ids[ana], "sent")

		// The fake reports every mail as delivered, which one that failed never is.
		webhooks = slices.DeleteFunc(webhooks, func(w resendtest.Webhook) bool { return w.Email == cy && w.Type == "email.delivered" })
		slices.Reverse(webhooks)
		s.DeliverWebhooks(t, webhooks...)
		for email, delivery := range map[string]string{ana: "delivered", ben: "bounced", cy: "failed", dee: "failed"} {
			expectDelivery(t, s, ids[email], delivery)
		}
		for _, email := range []string{ben, dee} {
			expect.Text(t, s.Verify(t, email, "second", email).Expect(t, http.StatusUnprocessableEntity).Body, "address_suppressed")
		}
	})
}

func TestADeliveryEventThatBeatsTheSendsReplyIsKept(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := launchAndReconcile(t, mailThroughResend(deploySynced(t, db, resendtest.Options{})))
		s.Resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + harness.WebhookPath, BeforeReply: true})
		expectDelivery(t, s, verify(t, s, ana), "delivered")
		expectDelivery(t, s, verify(t, s, "bounced@resend.dev"), "bounced")
		join(t, s, ben, weekly)
		settle(t, s)
		expectOnly(t, s, ben, weekly)
	})
}

func TestAMailInDoubtThatResendReportsAsSentIsNeitherListedNorReplaced(t *testing.T) {
	cases := map[string]struct {
		isSignup, reportedLate bool
		outage                 time.Duration
	}{
		"a verification whose link runs out": {outage: time.Hour},
		"a signup whose link runs out":       {outage: time.Hour, isSignup: true},
		"reported after it was given up":     {outage: time.Hour, reportedLate: true},
		"a link that outlives Resend's key":  {outage: 25 * time.Hour},
	}
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				s := mailThroughResend(deploySynced(t, db, resendtest.Options{}))
				if c.outage > time.Hour {
					s.Configure(t, "[verification]\nlink_lifetime = \"72h\"\n")
				}
				launch(t, s)
				s.Resend.StartOutage(resendtest.Drop().AfterEffect())
				reports := webhooksOf(t, s, func() {
					if c.isSignup {
						s.Subscribe(t, ana, weekly.key).Expect(t, http.StatusAccepted)
					} else {
						s.Verify(t, "1", "first", ana).Expect(t, http.StatusCreated)
					}
					s.AwaitRows(t, `jobs WHERE kind = 'batch' AND problem <> ''`, 1)
				})
				if !c.reportedLate {
					s.DeliverWebhooks(t, reports...)
				}
				s.Resend.ForgetKeys(0)
				s.Clock.Advance(c.outage)
				s.Resend.EndOutage()
				s.AwaitRows(t, `jobs WHERE kind IN ('mail', 'batch') AND state <> 'dead'`, 0)
				if c.reportedLate {
					expect.Equal(t, "mails listed before the report", s.Count(t, `jobs WHERE kind = 'mail'`), 1)
					s.DeliverWebhooks(t, reports...)
				}
				expect.Equal(t, "mails listed, and sent", []int{s.Count(t, `jobs WHERE kind = 'mail'`), len(s.Resend.MailsTo(ana))}, []int{0, 1})
			})
		}
	})
}
