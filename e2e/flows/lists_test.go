package flows_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheNewestMailCoversEveryListWhoseLinkItEnds(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noIPLimit)
		s.signUp(t, ana, "weekly", "offers")
		s.signUp(t, ben, "weekly", "offers")
		s.Clock.Advance(time.Minute)
		s.confirm(t, s.signUp(t, ana, "weekly"))
		s.resend(t, ben, "weekly")
		s.confirm(t, s.nextMail(t, ben))
		s.signUp(t, cy, "weekly")
		s.confirm(t, s.signUp(t, cy, "weekly", "offers")) // within the first list's cooldown

		for _, email := range []string{ana, ben, cy} {
			s.expectConsent(t, email, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
		}
	})
}

// tickWeekly creates a verification whose user also ticked the newsletter's box.
func (s site) tickWeekly(t *testing.T, email string) {
	t.Helper()
	body := object{"user_id": email, "email": email, "subscribe": object{"lists": []string{"weekly"}}}
	s.Call(t, verificationsPath, body, "Idempotency-Key", "key").Expect(t, http.StatusCreated)
}

func TestACheckboxLeavesASignupsLinkWorking(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noIPLimit)
		verifyAfterSignup := func(email string) (signup *mail) {
			signup = s.signUp(t, email, "weekly", "offers")
			s.tickWeekly(t, email)
			s.browser(t).open(signup.Link).expectAt("/newsletter/confirm")
			s.browser(t).open(s.nextMail(t, email).Link).press().expectAt("/verify/confirmed")
			return signup
		}

		tab := s.browser(t).open(verifyAfterSignup(ana).Link)
		expect.NoText(t, tab.Body, weeklyWording)
		tab.press().expectAt("/newsletter/confirmed")
		s.expectConsent(t, ana, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")

		// The link that was kept for one list cannot undo an opt-out of the other.
		signup := verifyAfterSignup(ben)
		s.Leave(t, ben, "weekly")
		s.confirm(t, signup)
		s.expectConsent(t, ben, statuses{"weekly": "unsubscribed", "offers": "confirmed"},
			"opt_in weekly", "opt_out weekly", "opt_in offers")
	})
}

func TestASignupThatIsIssuedAnewLeavesOutAListThatWasLeftMeanwhile(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noIPLimit)
		s.greylist(t, ana, func() { s.Subscribe(t, ana, "weekly", "offers").Expect(t, http.StatusAccepted) })
		s.tickWeekly(t, ana)
		s.browser(t).open(s.SMTP.Wait(t, ana).Link).press().expectAt("/verify/confirmed")
		s.Leave(t, ana, "weekly")

		s.Clock.Advance(greylisting)
		s.confirm(t, s.nextMail(t, ana))
		s.expectConsent(t, ana, statuses{"weekly": "unsubscribed", "offers": "confirmed"},
			"opt_in weekly", "opt_out weekly", "opt_in offers")
	})
}
