package privacy_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestPreferencePageLeavesInOnePress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly", "offers")
		link := s.unsubscribeURL(t, ana, "weekly")

		left := s.open(t, link).expectSays(t, "Unsubscribe from The Weekly?", "a•••@example.org", "You also get Offers").
			press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from The Weekly", "You still get Offers")
		s.expectStanding(t, ana, "unsubscribed", "confirmed")
		s.open(t, link).expectSays(t, "You’re not subscribed to The Weekly")

		left.press(t, "Unsubscribe from Offers").expectSays(t, "You’re unsubscribed from Offers")
		s.expectLedger(t, ana, "opt_in weekly form", "opt_in offers form", "opt_out weekly preferences", "opt_out offers preferences")

		s.join(t, ben, "weekly", "offers")
		link = s.unsubscribeURL(t, ben, "")
		s.open(t, link).expectSays(t, "Unsubscribe from everything?").press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from everything")
		s.open(t, link).expectSays(t, "You’re unsubscribed from everything")
		s.expectLedger(t, ben, "opt_in weekly form", "opt_in offers form", "opt_out - preferences")
	})
}

func TestJoiningFromThePreferencePageIsASignupByMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.Leave(t, ana, "")
		offer := s.open(t, s.unsubscribeURL(t, ana, "weekly")).expectSays(t, "You’re unsubscribed from everything", offersWording)
		s.expectNoChange(t, func() {
			expectInOrder(t, offer.press(t, "Subscribe to Offers").Expect(t, http.StatusUnprocessableEntity).Body, "tick the box")
		})

		offer.tickAndPress(t, "Subscribe to Offers", "X-Forwarded-For", requestIP).expectSays(t, "Check your inbox", "Offers")
		m := s.nextMail(t, ana)
		s.expectStanding(t, ana, "unsubscribed_globally", "unsubscribed_globally")

		s.confirm(t, m.Link)
		s.expectStanding(t, ana, "unsubscribed", "confirmed")
		s.expectLedger(t, ana, "opt_in weekly form", "opt_out - api", "opt_in offers preferences")
		expectFields(t, objects(s.proof(t, ana)["events"])[2], object{"consent_text": offersWording, "request_ip": requestIP})

		// The tab is still open, and promises no mail that will not come.
		offer.tickAndPress(t, "Subscribe to Offers").expectSays(t, "You’re already subscribed to Offers")
		s.drainMail(t)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 2)
	})
}

func TestMalformedPreferenceChangeIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		link := s.unsubscribeURL(t, ana, "weekly")
		s.expectNoChange(t, func() {
			for _, body := range []string{
				"List-Unsubscribe=No", "action=confirm&list=offers", "action=leave_all&list=weekly",
				"action=leave", "action=leave&list=nope", "action=leave&list=weekly&list=offers",
				"action=join&consent=1", "action=join&list=nope&consent=1",
			} {
				form, _ := url.ParseQuery(body) // they are well-formed as forms
				expect.Equal(t, body, s.PostForm(t, link, form).Status, http.StatusUnprocessableEntity)
			}
		})
	})
}

func TestPreferencePageWorksUnderTheOriginsPath(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, usual)
		d.Env["ASSENT_ORIGIN"] = origin + "/assent"
		s := launch(t, d)
		s.Leave(t, ana, "offers")
		link := s.unsubscribeURL(t, ana, "")
		expectInOrder(t, link, origin+"/assent/u/")

		shown := s.open(t, link)
		expect.Equal(t, "where the button posts", origin+shown.form(t, "Unsubscribe").action, link)
		shown.press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from everything")
	})
}
