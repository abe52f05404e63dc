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
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly", "offers")
		link := unsubscribeURL(t, s, ana, "weekly")

		left := open(t, s, link).expectSays(t, "Unsubscribe from The Weekly?", "a•••@example.org", "You also get Offers").
			press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from The Weekly", "You still get Offers")
		expectEligibility(t, s, ana, "unsubscribed", "confirmed")
		open(t, s, link).expectSays(t, "You’re not subscribed to The Weekly")

		left.press(t, "Unsubscribe from Offers").expectSays(t, "You’re unsubscribed from Offers")
		expectLedger(t, s, ana, "opt_in weekly form", "opt_in offers form", "opt_out weekly preferences", "opt_out offers preferences")

		s.Join(t, ben, "weekly", "offers")
		link = unsubscribeURL(t, s, ben, "")
		open(t, s, link).expectSays(t, "Unsubscribe from everything?").press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from everything")
		open(t, s, link).expectSays(t, "You’re unsubscribed from everything")
		expectLedger(t, s, ben, "opt_in weekly form", "opt_in offers form", "opt_out - preferences")
	})
}

func TestJoiningFromThePreferencePageIsASignupByMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Leave(t, ana, "")
		offer := open(t, s, unsubscribeURL(t, s, ana, "weekly")).expectSays(t, "You’re unsubscribed from everything", harness.OffersWording)
		expectNoChange(t, s, func() {
			expect.InOrder(t, offer.press(t, "Subscribe to Offers").Expect(t, http.StatusUnprocessableEntity).Body, "tick the box")
		})

		offer.tickAndPress(t, "Subscribe to Offers", "X-Forwarded-For", requestIP).expectSays(t, "Check your inbox", "Offers")
		m := s.NextMail(t, ana)
		expectEligibility(t, s, ana, "unsubscribed_globally", "unsubscribed_globally")

		s.Confirm(t, m.Link)
		expectEligibility(t, s, ana, "unsubscribed", "confirmed")
		expectLedger(t, s, ana, "opt_in weekly form", "opt_out - api", "opt_in offers preferences")
		expect.Fields(t, objects(readProof(t, s, ana)["events"])[2], object{"consent_text": harness.OffersWording, "request_ip": requestIP})

		// The tab is still open, and promises no mail that will not come.
		offer.tickAndPress(t, "Subscribe to Offers").expectSays(t, "You’re already subscribed to Offers")
		drainMail(t, s)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 2)
	})
}

func TestMalformedPreferenceChangeIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		link := unsubscribeURL(t, s, ana, "weekly")
		expectNoChange(t, s, func() {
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
		d := harness.Deploy(t, db, harness.Public(usual))
		d.Env["ASSENT_ORIGIN"] = harness.Origin + "/assent"
		s := d.Start(t)
		s.Leave(t, ana, "offers")
		link := unsubscribeURL(t, s, ana, "")
		expect.InOrder(t, link, harness.Origin+"/assent/u/")

		shown := open(t, s, link)
		expect.Equal(t, "where the button posts", harness.Origin+shown.FormWithButton(t, "Unsubscribe").Action, link)
		shown.press(t, "Unsubscribe").expectSays(t, "You’re unsubscribed from everything")
	})
}
