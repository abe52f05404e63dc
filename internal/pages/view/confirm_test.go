package view_test

import (
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

func TestConfirmSaysThatOneStepIsLeft(t *testing.T) {
	for _, flow := range []view.Flow{view.Newsletter, view.Verify} {
		page := view.Confirm{Flow: flow, AttemptID: attemptID, Email: ada, Lists: lists(3)}
		doc := render(t, site(), page)
		wantText(t, only(t, doc.all("title")), "One step left")
		wantText(t, only(t, doc.all("h1")), "One step left")
		wantText(t, doc, ada, "these 3 newsletters")
		for _, list := range page.Lists {
			wantText(t, doc, list.Name, list.ConsentText)
		}
		wantForm(t, only(t, doc.all("form")), "/api/"+string(flow)+"/confirm", "hidden attempt="+attemptID, "hidden locale=en")
		wantNoWords(t, page, "thank", "success", "confirmed", "subscribed", "welcome", "done")
	}
}

func TestCodeDoesNotBlameTheLink(t *testing.T) {
	for _, page := range []view.Code{{Flow: view.Newsletter}, {Flow: view.Verify, Failed: true}} {
		doc := render(t, site(), page)
		wantText(t, doc, "open the link from the email again")
		wantForm(t, only(t, doc.all("form")), "/api/"+string(page.Flow)+"/code", "text email=", "text code=", "hidden locale=en")
		wantAttrs(t, only(t, doc.where("name", "code")), map[string]string{"inputmode": "numeric", "autocomplete": "one-time-code"})
		wantNoWords(t, page, "invalid", "expired")
		if alerts := len(doc.where("role", "alert")); (alerts == 1) != page.Failed {
			t.Errorf("%+v has %d alerts", page, alerts)
		}
	}
}

func TestConfirmedClaimsOnlyWhatWasConfirmed(t *testing.T) {
	wantText(t, render(t, site(), view.Confirmed{Flow: view.Newsletter, Lists: lists(2)}),
		"subscription is confirmed", "The Weekly", "Release notes")
	wantText(t, render(t, site(), view.Confirmed{Flow: view.Verify, Lists: lists(1)}), "address is confirmed", "The Weekly")
	wantNoWords(t, view.Confirmed{Flow: view.Verify}, "subscri")
}
