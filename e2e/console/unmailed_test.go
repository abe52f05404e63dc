package console

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestEachRequestHasOneOutcomeAndAFailureIsExplainedUntilTheReaderConfirms(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(withoutLimits+weekly))
		s.SMTP.RefuseRecipient("postmaster@example.org", "550 5.1.1 Unknown") // It refuses everybody, so nobody is suppressed.
		for _, email := range []string{ana, ben} {
			s.SMTP.RefuseRecipient(email, "550 5.1.1 Unknown")
			s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
		}
		s.Drain(t)
		o := newOperator(t, s)
		o.await("/console", "2 mails could not be sent").shows("2 could not be delivered").lacks("never used")
		o.find(ana).shows("The mailbox does not exist. Look for a typo", "550 5.1.1")

		// The retry of one arrives, and the other reader asks again.
		s.SMTP.RefuseRecipient(ana, "")
		s.SMTP.RefuseRecipient(ben, "")
		o.open(failed).press("Retry Confirmation mail " + ana)
		s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code)
		join(t, s, ben)
		o.await("/console", "Nothing needs your attention").shows("Requested 3", "1 could not be delivered").lacks("never used")
		o.open(failed).shows(ben, "No longer needed")

		s.SignUp(t, cy, "weekly")
		s.Drain(t)
		o.find(cy).press("Send a new").shows("A confirmation mail was sent from the console")
		s.ConfirmCode(t, cy, s.SMTP.Wait(t, cy).Code)
		expect.Text(t, o.find(cy).press("Download proof").Body, "The publisher, who sent the email")
		o.open("/console").shows("1 followed by a newer request").lacks("never used")

		s.SignUp(t, dee, "weekly")
		s.Drain(t)
		expect.Text(t, o.find(dee).press("Download proof").Body, "The Weekly")
		s.Clock.Advance(3 * time.Hour)
		o.await("/console", "1 never used")
	})
}

func TestASignupThatGotNoMailCanBeSentOne(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(withoutLimits+"mailbox_per_day = 1\n"+weekly+offers))
	const tagged = "ana+news@example.org"
	s.SignUp(t, ana, "weekly")
	s.Subscribe(t, tagged, "offers").Expect(t, http.StatusAccepted)
	s.Leave(t, ben, "offers")
	s.Bounce(t, ben)
	o := newOperator(t, s)
	o.find(tagged).press("Send a new", "list", "offers").shows("No mail was sent", "its limit")

	lifted := o.find(ben).lacks("Send a new").press("Allow mail again", "reason", "The mailbox was full")
	lifted.press("Send a new", "list", "offers").shows("No mail was sent")
	lifted.press("Send a new", "list", "weekly").shows("on its way", "sent from the console").lacks("Asked to join")
	expect.Text(t, s.SMTP.Wait(t, ben).Text, "The Weekly")

	s.Clock.Advance(24 * time.Hour)
	newOperator(t, s).find(tagged).press("Send a new", "list", "offers").shows("on its way")
	s.ConfirmCode(t, tagged, s.SMTP.Wait(t, tagged).Code)
	expectStatus(t, s, tagged, "confirmed")
}

func TestASignupThatItsReminderWinsIsNotCountedAsUnused(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+"remind_after = \"1m\"\n"))
	s.SignUp(t, ana, "weekly")
	s.Drain(t)
	s.Clock.Advance(2 * time.Minute)
	reminder := s.SMTP.Wait(t, ana)
	o := newOperator(t, s)
	o.open("/console").shows("1 never used").lacks("newer request")
	s.Confirm(t, reminder.Link)
	o.open("/console").lacks("What became of the rest")
}
