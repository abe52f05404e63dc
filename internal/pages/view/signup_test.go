package view_test

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

func TestSignupWithOneList(t *testing.T) {
	doc := render(t, site(), view.Signup{Lists: lists(1)})
	wantForm(t, only(t, doc.all("form")), "/api/newsletter/subscribe",
		"text email=", "text website=", "hidden list=weekly", "checkbox consent=1", "hidden wordings=w1", "hidden locale=en", "hidden solution=")
	consent := only(t, doc.where("name", "consent"))
	wantAttrs(t, consent, map[string]string{"required": ""})
	wantText(t, element{consent.Parent}, lists(1)[0].ConsentText)
	wantAttrs(t, only(t, doc.where("name", "email")), map[string]string{"inputmode": "email", "autocomplete": "email"})
	only(t, doc.where("href", policyURL))
}

func TestSignupWithSeveralLists(t *testing.T) {
	doc := render(t, site(), view.Signup{Lists: lists(3)})
	wantForm(t, only(t, doc.all("form")), "/api/newsletter/subscribe",
		"text email=", "text website=", "hidden consent=1",
		"checkbox lists=weekly", "checkbox lists=releases", "checkbox lists=events",
		"hidden wordings=w1", "hidden wordings=w2", "hidden wordings=w3", "hidden locale=en", "hidden solution=")
	for i, box := range doc.where("name", "lists") {
		wantText(t, element{box.Parent}, lists(3)[i].Name, lists(3)[i].ConsentText)
		if box.has("required") {
			t.Errorf("list %q is required", box.attr("value"))
		}
	}
}

func TestOnlyTheReaderTicksABox(t *testing.T) {
	for _, n := range []int{1, 3} {
		page := view.Signup{Lists: lists(n)}
		page.Lists[0].Ticked = true
		wantNoWords(t, page, "checked")

		page.Problem = &view.FieldProblem{Field: "email", Message: "Check the address."}
		for i, box := range render(t, site(), page).where("type", "checkbox") {
			if box.has("checked") != (i == 0) {
				t.Errorf("of %d boxes, box %d is ticked: %v", n, i, box.has("checked"))
			}
		}
	}
}

func TestHoneypotIsOutOfEveryonesWay(t *testing.T) {
	honeypot := only(t, render(t, site(), view.Signup{Lists: lists(1)}).where("name", "website"))
	wantAttrs(t, honeypot, map[string]string{"tabindex": "-1", "autocomplete": "off"})
	wantAttrs(t, element{honeypot.Parent}, map[string]string{"hidden": ""})
}

func TestProblemIsAnnouncedAndTiedToItsField(t *testing.T) {
	for state, input := range map[string]string{
		"signup-one-bad-email":       "email",
		"signup-one-bad-consent":     "consent",
		"signup-one-bad-list":        "consent",
		"signup-one-bad-locale":      "",
		"signup-several-bad-email":   "email",
		"signup-several-bad-consent": "lists",
		"signup-several-bad-list":    "lists",
		"signup-several-bad-locale":  "",
	} {
		t.Run(state, func(t *testing.T) {
			doc := render(t, site(), states()[state])
			alert := only(t, doc.where("role", "alert"))
			wantText(t, alert, "Please check the")
			wantAttrs(t, only(t, doc.where("name", "email")), map[string]string{"value": ada})
			if input != "" {
				wantAttrs(t, only(t, doc.where("aria-invalid", "true")),
					map[string]string{"name": input, "aria-describedby": alert.attr("id"), "autofocus": ""})
			}
		})
	}
}

func TestCheckInbox(t *testing.T) {
	doc := render(t, site(), view.CheckInbox{Lists: []string{"weekly", "events"}})
	wantText(t, doc, "If your address still needs confirming")
	only(t, doc.where("href", base+"/newsletter/code?locale=en"))
	only(t, doc.where("href", base+"/newsletter/signup?list=weekly&list=events&locale=en"))

	doc = render(t, site(), view.CheckInbox{Lists: []string{"weekly"}, Email: ada, Entry: "ID"})
	wantForm(t, only(t, doc.where("id", "resend")), "/api/newsletter/resend",
		"hidden email="+ada, "hidden entry=ID", "hidden lists=weekly", "hidden locale=en", "hidden solution=")
	wantNoWords(t, view.CheckInbox{}, "<form")
}

func TestCaptureNoteShowsOnlyWhileCapturing(t *testing.T) {
	capturing := site()
	capturing.Capturing = true
	for _, page := range []view.Page{view.Signup{Lists: lists(1)}, view.CheckInbox{}} {
		wantText(t, render(t, capturing, page), "caught locally", "terminal")
		wantNoWords(t, page, "caught locally", "/inbox")
	}
	if !strings.Contains(source(t, capturing, view.CheckInbox{}), `href="`+base+`/inbox"`) {
		t.Error("no link to the inbox")
	}
}
