package forms_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestALinkThatNeedsItsCodeTakesNoLess(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Options{Config: allowApp}).Browser(t)
		verify(t, s, ana, object{"mode": "link_and_code"})
		verify(t, s, ben, object{"mode": "link_and_code", "return_url": app + "/account"})
		anas, bens := s.SMTP.Wait(t, ana), s.SMTP.Wait(t, ben)

		asked := s.Open(anas.Link).Says(http.StatusOK, `name="code"`)
		for range 6 { // a gateway's presses cost no try
			asked.Submit("attempt").Says(http.StatusUnprocessableEntity, `name="code"`)
		}
		again := asked.Submit("attempt", "code", harness.WrongCode(anas.Code)).Says(http.StatusUnprocessableEntity, `role="alert"`)
		expect.Equal(t, "consumed", s.Count(t, "attempts WHERE status = 'consumed'"), 0)
		expect.Equal(t, "the end", atWithoutID(again.Submit("attempt", "code", anas.Code)), "/verify/confirmed?id=ID")

		asked = s.Open(bens.Link)
		for range 4 {
			asked.Submit("attempt", "code", harness.WrongCode(bens.Code)).SaysNot("Too many")
		}
		asked.Submit("attempt", "code", harness.WrongCode(bens.Code)).Says(http.StatusUnprocessableEntity, "Too many wrong codes", app+"/account")
		asked.Submit("attempt", "code", bens.Code).Says(http.StatusTooManyRequests, "Too many wrong codes")
		s.Open(bens.Link).Says(http.StatusOK, "Too many wrong codes").SaysNot("<form")
	})
}

func TestAVerificationNamesOnlyTheListsThatItSubscribesTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Options{Config: weekly + offers + `confirmed_url = "https://example.org/thanks"`}).Browser(t)
		verify(t, s, ana, object{"subscribe": object{"lists": []string{"weekly", "offers"}}})
		link := s.SMTP.Wait(t, ana).Link
		asked := s.Open(link).Says(http.StatusOK, "as your address", weeklyWording, "Send me offers.")

		s.Call(t, "/v1/unsubscribes", object{"email": ana, "list": "weekly"}).Expect(t, http.StatusOK)
		s.Open(link).Says(http.StatusOK, "Offers").SaysNot("The Weekly")
		asked.Submit("attempt").Says(http.StatusOK, "address is confirmed", "Offers").SaysNot("The Weekly")
		expect.Equal(t, "opt-ins", s.Count(t, "consent_events WHERE action = 'opt_in'"), 1)
	})
}

func TestACancelledVerificationsLinkSaysSo(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(allowApp)).Browser(t)
	for email, returnURL := range map[string]string{ana: "", ben: app + "/account"} {
		id := verify(t, s, email, object{"return_url": returnURL})
		link := s.SMTP.Wait(t, email).Link
		s.Call(t, "/v1/email-verifications/"+id+"/cancel", object{}).Expect(t, http.StatusOK)
		s.Open(link).Says(http.StatusOK, "This link was cancelled", returnURL).SaysNot("expired", "subscri")
	}
}

func TestTheInboxShowsAMailThatHasNoLink(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("").With("ASSENT_MAIL", "capture")).Browser(t)
	verify(t, s, ana, object{"mode": "code"})
	code := s.Call(t, "/v1/inbox/wait", object{"email": ana}).Expect(t, http.StatusOK).JSON(t)["code"].(string)
	inbox := s.Open(s.InboxLink).Says(http.StatusOK, ">"+code+"</code>").SaysNot("Open the link")
	part := s.Open(harness.Attributes(harness.Elements(inbox.Root, "iframe")[0])["src"]).Says(http.StatusOK, code)
	expect.Equal(t, "links in the mail", strings.Count(part.Body, "<a "), 0)
}
