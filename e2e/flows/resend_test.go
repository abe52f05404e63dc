package flows_test

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

var linkLine = regexp.MustCompile(`(?m)^https://\S+$`)

func TestResendMakesANewTokenAndProviderKeyAndEndsTheOld(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly))
		provider := d.AddResend(t, resendtest.Options{})
		d.Env["ASSENT_SMTP_URL"] = ""
		s := d.Start(t)

		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		s.Drain(t)
		s.Clock.Advance(time.Minute)
		askAgain(t, s, ana, "weekly")
		s.Drain(t)

		mails, requests, signups := provider.MailsTo(ana), provider.Requests(), s.Signups(t, ana)
		if len(mails) != 2 || len(requests) != 2 || len(signups) != 2 {
			t.Fatalf("got %d mails from %d requests and %d signups, want two of each", len(mails), len(requests), len(signups))
		}
		for i, signup := range signups {
			expect.Equal(t, "the provider's key", requests[i].Key, "double-opt-in/"+signup["attempt"].(object)["id"].(string))
		}
		s.Browser(t).Open(linkLine.FindString(mails[0].Text)).ExpectAt("/newsletter/invalid")
		expectPending(t, s, ana)
		s.Browser(t).Open(linkLine.FindString(mails[1].Text)).Press()
		expectConfirmed(t, s, ana)
	})
}

func TestNothingExtendsALinksLife(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoIPLimit+"mailbox_per_day = 1\n"))
		m := s.SignUp(t, ana)
		s.Clock.Advance(27 * time.Minute)

		// These are throttled, which leaves the link as it was.
		askAgain(t, s, ana, "weekly")
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		tab := s.Browser(t).Open(m.Link).ExpectAt("/newsletter/confirm")
		_, err := tryExec(t, s, `UPDATE attempts SET expires_at = expires_at + `+s.Dialect(`3600000000`, `interval '1 hour'`))
		expectRefusedBy(t, err, "its deadline never moves")

		s.Clock.Advance(3 * time.Minute)
		tab.Press().ExpectAt("/newsletter/invalid")
		expectPending(t, s, ana)
		s.ExpectMails(t, 1)
	})
}

func TestResendMailsOnlyForAnUnconfirmedSignup(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoLimits))
		sent := s.Browser(t, navigating...).Open(harness.Origin+"/").FillIn(0, url.Values{"email": {ana}, "lists": {"weekly"}})
		s.NextMail(t, ana)
		askAgain(t, s, ana, "offers")
		askAgain(t, s, ben, "weekly")
		s.ExpectMails(t, 1)
		s.LookUp(t, ben).Expect(t, http.StatusNotFound)

		// The page after the signup has the form, and an expired link is no obstacle.
		s.Clock.Advance(time.Hour)
		sent.FillIn(1, url.Values{"email": {"ANA@example.org"}}).ExpectAt("/newsletter/check-inbox")
		s.Confirm(t, s.NextMail(t, ana).Link)
		expectConfirmed(t, s, ana)

		s.SignUp(t, cy, "weekly")
		s.Leave(t, cy, "weekly")
		askAgain(t, s, cy, "weekly")
		askAgain(t, s, ana, "weekly")
		s.ExpectMails(t, 3)
	})
}

func TestResendCoversEveryListThatWasAskedFor(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers))
		s.SignUp(t, ana, "weekly", "offers")
		s.Clock.Advance(time.Minute)
		s.SignUp(t, ana, "weekly")
		s.Clock.Advance(time.Minute)

		s.Post(t, "/api/newsletter/resend", object{"email": ana, "lists": []string{"weekly", "offers"}}).Expect(t, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, ana).Link)
		expectConsent(t, s, ana, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
	})
}
