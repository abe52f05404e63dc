package forms_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func wrongCode(right string) string { return string('0'+(right[0]-'0'+1)%10) + right[1:] }

func TestALinkThatNeedsItsCodeTakesNoLess(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := newSite(t, harness.Start(t, db, harness.Options{Config: allowApp}))
		s.verify(ana, object{"mode": "link_and_code"})
		s.verify(ben, object{"mode": "link_and_code", "return_url": app + "/account"})
		anas, bens := s.SMTP.Wait(t, ana), s.SMTP.Wait(t, ben)

		asked := s.open(anas.Link).says(http.StatusOK, `name="code"`)
		for range 6 { // a gateway's presses cost no try
			asked.submit("attempt").says(http.StatusUnprocessableEntity, `name="code"`)
		}
		again := asked.submit("attempt", "code", wrongCode(anas.Code)).says(http.StatusUnprocessableEntity, `role="alert"`)
		expect.Equal(t, "consumed", s.Count(t, "attempts WHERE status = 'consumed'"), 0)
		expect.Equal(t, "the end", again.submit("attempt", "code", anas.Code).atWithoutID(), "/verify/confirmed?id=ID")

		asked = s.open(bens.Link)
		for range 4 {
			asked.submit("attempt", "code", wrongCode(bens.Code)).saysNot("Too many")
		}
		asked.submit("attempt", "code", wrongCode(bens.Code)).says(http.StatusUnprocessableEntity, "Too many wrong codes", app+"/account")
		asked.submit("attempt", "code", bens.Code).says(http.StatusTooManyRequests, "Too many wrong codes")
		s.open(bens.Link).says(http.StatusOK, "Too many wrong codes").saysNot("<form")
	})
}

func TestAVerificationNamesOnlyTheListsThatItSubscribesTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := newSite(t, harness.Start(t, db, harness.Options{Config: weekly + offers + `confirmed_url = "https://example.org/thanks"`}))
		s.verify(ana, object{"subscribe": object{"lists": []string{"weekly", "offers"}}})
		link := s.SMTP.Wait(t, ana).Link
		asked := s.open(link).says(http.StatusOK, "as your address", weeklyWording, "Send me offers.")

		s.Call(t, "/v1/unsubscribes", object{"email": ana, "list": "weekly"}).Expect(t, http.StatusOK)
		s.open(link).says(http.StatusOK, "Offers").saysNot("The Weekly")
		asked.submit("attempt").says(http.StatusOK, "address is confirmed", "Offers").saysNot("The Weekly")
		expect.Equal(t, "opt-ins", s.Count(t, "consent_events WHERE action = 'opt_in'"), 1)
	})
}

func TestACancelledVerificationsLinkSaysSo(t *testing.T) {
	s := start(t, allowApp)
	for email, returnURL := range map[string]string{ana: "", ben: app + "/account"} {
		id := s.verify(email, object{"return_url": returnURL})
		link := s.SMTP.Wait(t, email).Link
		s.Call(t, "/v1/email-verifications/"+id+"/cancel", object{}).Expect(t, http.StatusOK)
		s.open(link).says(http.StatusOK, "This link was cancelled", returnURL).saysNot("expired", "subscri")
	}
}

func startCapturing(t *testing.T, config string) *site {
	t.Helper()
	t.Parallel()
	return newSite(t, harness.Start(t, harness.SQLite, harness.Options{Config: config, Env: map[string]string{"ASSENT_MAIL": "capture"}}))
}

func TestTheInboxShowsAMailThatHasNoLink(t *testing.T) {
	s := startCapturing(t, "")
	s.verify(ana, object{"mode": "code"})
	code := s.Call(t, "/v1/inbox/wait", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)["code"].(string)
	inbox := s.open(s.InboxLink).says(http.StatusOK, ">"+code+"</code>").saysNot("Open the link")
	part := s.open(harness.Attributes(harness.Elements(inbox.root, "iframe")[0])["src"]).says(http.StatusOK, code)
	expect.Equal(t, "links in the mail", strings.Count(part.Body, "<a "), 0)
}
