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
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoIPLimit))
		s.SignUp(t, ana, "weekly", "offers")
		s.SignUp(t, ben, "weekly", "offers")
		s.Clock.Advance(time.Minute)
		s.Confirm(t, s.SignUp(t, ana, "weekly").Link)
		askAgain(t, s, ben, "weekly")
		s.Confirm(t, s.NextMail(t, ben).Link)
		s.SignUp(t, cy, "weekly")
		s.Confirm(t, s.SignUp(t, cy, "weekly", "offers").Link) // within the first list's cooldown

		for _, email := range []string{ana, ben, cy} {
			expectConsent(t, s, email, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")
		}
	})
}

// tickWeekly creates a verification whose user also ticked the newsletter's box.
func tickWeekly(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	body := object{"user_id": email, "email": email, "subscribe": object{"lists": []string{"weekly"}}}
	s.Call(t, verificationsPath, body, "Idempotency-Key", "key").Expect(t, http.StatusCreated)
}

func TestACheckboxLeavesASignupsLinkWorking(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoIPLimit))
		verifyAfterSignup := func(email string) (signup *harness.Mail) {
			signup = s.SignUp(t, email, "weekly", "offers")
			tickWeekly(t, s, email)
			s.Browser(t).Open(signup.Link).ExpectAt("/newsletter/confirm")
			s.Browser(t).Open(s.NextMail(t, email).Link).Press().ExpectAt("/verify/confirmed")
			return signup
		}

		tab := s.Browser(t).Open(verifyAfterSignup(ana).Link)
		expect.NoText(t, tab.Body, harness.WeeklyWording)
		tab.Press().ExpectAt("/newsletter/confirmed")
		expectConsent(t, s, ana, statuses{"weekly": "confirmed", "offers": "confirmed"}, "opt_in weekly", "opt_in offers")

		// The link that was kept for one list cannot undo an opt-out of the other.
		signup := verifyAfterSignup(ben)
		s.Leave(t, ben, "weekly")
		s.Confirm(t, signup.Link)
		expectConsent(t, s, ben, statuses{"weekly": "unsubscribed", "offers": "confirmed"},
			"opt_in weekly", "opt_out weekly", "opt_in offers")
	})
}

func TestASignupThatIsIssuedAnewLeavesOutAListThatWasLeftMeanwhile(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoIPLimit))
		greylist(t, s, ana, func() { s.Subscribe(t, ana, "weekly", "offers").Expect(t, http.StatusAccepted) })
		tickWeekly(t, s, ana)
		s.Browser(t).Open(s.SMTP.Wait(t, ana).Link).Press().ExpectAt("/verify/confirmed")
		s.Leave(t, ana, "weekly")

		s.Clock.Advance(greylisting)
		s.Confirm(t, s.NextMail(t, ana).Link)
		expectConsent(t, s, ana, statuses{"weekly": "unsubscribed", "offers": "confirmed"},
			"opt_in weekly", "opt_out weekly", "opt_in offers")
	})
}
