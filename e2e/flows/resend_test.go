package flows_test

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var linkLine = regexp.MustCompile(`(?m)^https://\S+$`)

func TestResendMakesANewTokenAndProviderKeyAndEndsTheOld(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, weekly)
		provider := addResend(t, d)
		d.Env["ASSENT_SMTP_URL"] = ""
		s := site{d.Start(t)}

		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		s.Drain(t)
		s.Clock.Advance(time.Minute)
		s.resend(t, ana, "weekly")
		s.Drain(t)

		mails, requests, signups := provider.MailsTo(ana), provider.Requests(), s.signups(t, ana)
		if len(mails) != 2 || len(requests) != 2 || len(signups) != 2 {
			t.Fatalf("got %d mails from %d requests and %d signups, want two of each", len(mails), len(requests), len(signups))
		}
		for i, signup := range signups {
			expect.Equal(t, "the provider's key", requests[i].Key, "double-opt-in/"+signup["attempt"].(object)["id"].(string))
		}
		s.browser(t).open(linkLine.FindString(mails[0].Text)).expectAt("/newsletter/invalid")
		s.expectPending(t, ana)
		s.browser(t).open(linkLine.FindString(mails[1].Text)).press()
		s.expectConfirmed(t, ana)
	})
}

func TestNothingExtendsALinksLife(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+noIPLimit+"mailbox_per_day = 1\n")
		m := s.signUp(t, ana)
		s.Clock.Advance(27 * time.Minute)

		// These are throttled, which leaves the link as it was.
		s.resend(t, ana, "weekly")
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		tab := s.browser(t).open(m.Link).expectAt("/newsletter/confirm")
		_, err := s.tryExec(t, `UPDATE attempts SET expires_at = expires_at + `+s.Dialect(`3600000000`, `interval '1 hour'`))
		expectRefusedBy(t, err, "its deadline never moves")

		s.Clock.Advance(3 * time.Minute)
		tab.press().expectAt("/newsletter/invalid")
		s.expectPending(t, ana)
		s.expectMails(t, 1)
	})
}

func TestResendMailsOnlyForAnUnconfirmedSignup(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noLimits)
		sent := s.browser(t, navigating...).open(origin+"/").fillIn(0, url.Values{"email": {ana}, "lists": {"weekly"}})
		s.nextMail(t, ana)
		s.resend(t, ana, "offers")
		s.resend(t, ben, "weekly")
		s.expectMails(t, 1)
		s.LookUp(t, ben).Expect(t, http.StatusNotFound)

		// The page after the signup has the form, and an expired link is no obstacle.
		s.Clock.Advance(time.Hour)
		sent.fillIn(1, url.Values{"email": {"ANA@example.org"}}).expectAt("/newsletter/check-inbox")
		s.confirm(t, s.nextMail(t, ana))
		s.expectConfirmed(t, ana)

		s.signUp(t, cy, "weekly")
		s.Leave(t, cy, "weekly")
		s.resend(t, cy, "weekly")
		s.resend(t, ana, "weekly")
		s.expectMails(t, 3)
	})
}

func TestResendCoversEveryListThatWasAskedFor(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers)
		s.signUp(t, ana, "weekly", "offers")
		s.Clock.Advance(time.Minute)
		s.signUp(t, ana, "weekly")
		s.Clock.Advance(time.Minute)

		s.Post(t, "/api/newsletter/resend", object{"email": ana, "lists": []string{"weekly", "offers"}}).Expect(t, http.StatusAccepted)
		s.confirm(t, s.nextMail(t, ana))
		s.expectConsent(t, ana, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
	})
}
