package view_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/pages/view"
)

func TestRenewalIsTheFirstFormAndOnePress(t *testing.T) {
	for _, why := range []view.Why{view.Expired, view.Replaced} {
		doc := render(t, site(), view.Invalid{Flow: view.Newsletter, Why: why, AttemptID: attemptID, Email: ada})
		forms := doc.all("form")
		if len(forms) == 0 {
			t.Fatalf("%s: no form", why)
		}
		wantForm(t, forms[0], "/api/newsletter/renew", "hidden attempt="+attemptID, "hidden locale=en")
		wantText(t, doc, ada)
	}
}

func TestWithoutRenewalANewsletterLeadsToSignup(t *testing.T) {
	for _, why := range reasons() {
		page := view.Invalid{Flow: view.Newsletter, Why: why}
		only(t, render(t, site(), page).where("href", base+"/?locale=en"))
		wantNoWords(t, page, "/renew")
	}
}

func TestVerificationLeadsBackToItsApplication(t *testing.T) {
	for _, why := range reasons() {
		page := view.Invalid{Flow: view.Verify, Why: why, AttemptID: attemptID}
		wantText(t, render(t, site(), page), "back to the app")
		wantNoWords(t, page, "/renew", "subscri", `href="`+base+`/?`)
		page.ReturnURL = returnURL
		only(t, render(t, site(), page).where("href", returnURL))
	}
}

func TestDamagedAndReplacedLinksOfferTheCode(t *testing.T) {
	for _, flow := range []view.Flow{view.Newsletter, view.Verify} {
		path := "/api/" + string(flow) + "/code"
		for _, page := range []view.Invalid{
			{Flow: flow, Why: view.Damaged},
			{Flow: flow, Why: view.Replaced},
			{Flow: flow, Why: view.Replaced, AttemptID: attemptID, Email: ada},
		} {
			form := only(t, render(t, site(), page).where("action", base+path))
			wantForm(t, form, path, "text email="+page.Email, "text code=", "hidden locale=en")
		}
	}
}

func TestInvalidSaysWhatBecameOfTheLink(t *testing.T) {
	inBerlin := time.Date(2026, 9, 14, 11, 30, 0, 0, time.FixedZone("CEST", 2*60*60))
	for want, page := range map[string]view.Invalid{
		"This link has expired":                                     {Why: view.Expired},
		"A newer email was sent.":                                   {Why: view.Replaced},
		"A newer email was sent on 14 September 2026 at 09:30 UTC.": {Why: view.Replaced, ReplacedAt: inBerlin},
		"You unsubscribed":                                          {Why: view.Left},
		"already confirmed":                                         {Why: view.Needless},
		"cut off":                                                   {Why: view.Damaged},
	} {
		page.Flow = view.Newsletter
		wantText(t, render(t, site(), page), want)
	}
}
