package delivery_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	ownSender = unthrottled + `[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly."
form_version = "1"
policy_version = "1"
from = "desk@weekly.example.net"
`
	pausedJobs = `jobs WHERE paused_sender IS NOT NULL`
)

// awaitPaused allows for the one that is out as a probe.
func awaitPaused(t *testing.T, d *harness.Deployment, mails int) {
	t.Helper()
	db := d.SQL(t)
	harness.Eventually(t, "the mails wait for their sender", func() bool { return harness.CountRows(t, db, pausedJobs) >= mails-1 })
}

func TestAFromThatResendRefusesHoldsOnlyItsOwnMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Configure(t, ownSender)
		d.Resend.SetDomains("example.org")
		emails := readers(20)
		d.queue(t, emails...)
		r := d.Start(t)
		awaitPaused(t, d.Deployment, len(emails))

		id := r.StartVerification(t, ana, "first", ana)
		harness.Eventually(t, "the verification is sent", func() bool {
			delivery := r.Verification(t, id)["delivery"]
			if delivery == "paused" {
				t.Fatal("the verification is paused")
			}
			return delivery == "sent"
		})
		expectProblem(t, lastSignup(t, r, emails[0]), "the from of list weekly")

		d.Resend.SetDomains("example.org", "weekly.example.net")
		d.expectOneEach(t, append(emails, ana)...)
	})
}

func TestMailOfARefusedSenderGoesOnceTheSettingIsChanged(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: ownSender})
		d.SMTP.RefuseSenderAddress("desk@weekly.example.net", "553 5.7.1 Not yours")
		r := d.Start(t)
		emails := readers(20)
		r.SubscribeAll(t, emails...)
		awaitPaused(t, d, len(emails))
		r.StartVerification(t, ana, "first", ana)
		d.SMTP.Wait(t, ana)
		r.Stop()

		d.Configure(t, strings.Replace(ownSender, "from =", "# from =", 1))
		d.Start(t)
		expectOneEach(t, d, append(emails, ana)...)
	})
}

func TestAnAccountErrorInAnyWordsPausesAndLosesNoMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseMessage("554 Konto gesperrt")
		r := d.Start(t)
		emails := readers(40)
		r.SubscribeAll(t, emails...)
		awaitPaused(t, d, len(emails))
		expectProblem(t, lastSignup(t, r, emails[0]), "Konto gesperrt")

		d.SMTP.RefuseMessage("")
		expectOneEach(t, d, emails...)
	})
}

func TestAnUnexplainedRefusalByResendPausesAndLosesNoMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		d.Resend.StartOutage(resendtest.Error(http.StatusUnavailableForLegalReasons, "security_error", "We found a security issue."))
		emails := readers(4)
		d.queue(t, emails...)
		d.Start(t)
		awaitPaused(t, d.Deployment, len(emails))

		d.Resend.EndOutage()
		d.expectOneEach(t, emails...)
	})
}

func TestMailThatNeverWentLeavesRoomUnderTheCapButNotWithoutEnd(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: unthrottled + "mailbox_per_day = 1\n"})
		r := d.Start(t)
		ask := func(email string, times int) {
			for range times {
				r.SubscribeAll(t, email)
				d.Drain(t)
			}
		}
		d.SMTP.RefuseRecipient(ana, "552 5.2.2 Mailbox full")
		d.SMTP.RefuseRecipient(ben, "552 5.2.2 Mailbox full")
		ask(ana, 2)
		ask(ben, 6)
		d.SMTP.RefuseRecipient(ana, "")
		ask(ana, 2)

		expectOneEach(t, d, ana)
		if got := len(signups(t, r, ben)); got != 4 {
			t.Errorf("a mailbox that takes no mail was tried %d times, want 4", got)
		}
	})
}
