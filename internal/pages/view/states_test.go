package view_test

import (
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/pages/view"
)

const (
	base      = "/assent"
	attemptID = "0199c82c-c000-7abc-8def-0123456789ab"
	ada       = "ada@example.org"
	policyURL = "https://example.org/privacy"
	returnURL = "https://app.example.org/account"
	mailLink  = "https://example.org/assent/api/newsletter/confirm?token=abc"
)

func site() view.Site {
	return view.Site{Name: "Dev Fieldnotes", Base: base, HasSignup: true}
}

func lists(n int) []view.List {
	return []view.List{
		{Key: "weekly", Wording: "w1", Name: "The Weekly", ConsentText: "Send me The Weekly by email. I can leave at any time.", PolicyURL: policyURL},
		{Key: "releases", Wording: "w2", Name: "Release notes", ConsentText: "Email me when a new version is out."},
		{Key: "events", Wording: "w3", Name: "Events", ConsentText: "Send me invitations to talks and workshops."},
	}[:n]
}

func mails() []view.Mail {
	mail := view.Mail{
		From: "Dev Fieldnotes <news@example.org>", To: ada, Subject: "Confirm your subscription",
		Text: "Open this link:\n\n" + mailLink + "\n\nYour code: 042917\n", Link: mailLink, Code: "042917",
		Date: time.Date(2026, 9, 14, 9, 30, 0, 0, time.UTC),
	}
	newer, older := mail, mail
	newer.ID, older.ID, older.To = "2", "1", "ben@example.org"
	return []view.Mail{newer, older}
}

func reasons() []view.Why {
	return []view.Why{view.Damaged, view.Expired, view.Replaced, view.Left, view.Cancelled, view.Spent, view.Needless}
}

// states names every way a page can look.
func states() map[string]view.Page {
	all := map[string]view.Page{
		"signup-one":           view.Signup{Lists: lists(1)},
		"signup-several":       view.Signup{Lists: lists(3)},
		"check-inbox":          view.CheckInbox{Lists: []string{"weekly"}},
		"check-inbox-no-lists": view.CheckInbox{},
		"check-inbox-address":  view.CheckInbox{Lists: []string{"weekly"}, Email: ada, Wait: view.Countdown{Seconds: 1}},
		"not-sent":             view.NotSent{Why: view.Unreachable, Email: ada},
		"code-with-resend":     view.Code{Flow: view.Newsletter, Failed: true, Email: ada, ResendLists: []string{"weekly"}},
		"trouble":              view.Trouble{Title: "Too many tries", Message: "Please wait a minute, then try again."},
		"inbox-empty":          view.Inbox{},
		"inbox-closed":         view.Inbox{Mails: mails()},
		"inbox-open":           view.Inbox{Mails: mails(), Open: &mails()[0]},
	}
	for _, field := range []string{"email", "consent", "list", "locale"} {
		problem := &view.FieldProblem{Field: field, Message: "Please check the " + field + "."}
		all["signup-one-bad-"+field] = view.Signup{Lists: lists(1), Email: ada, Problem: problem}
		all["signup-several-bad-"+field] = view.Signup{Lists: lists(3), Email: ada, Problem: problem}
	}
	for name, page := range preferenceStates() {
		all["preferences-"+name] = page
	}
	for _, flow := range []view.Flow{view.Newsletter, view.Verify} {
		all[fmt.Sprintf("code-%s", flow)] = view.Code{Flow: flow}
		all[fmt.Sprintf("code-%s-failed", flow)] = view.Code{Flow: flow, Failed: true}
		for _, n := range []int{0, 1, 3} {
			all[fmt.Sprintf("confirm-%s-%d", flow, n)] = view.Confirm{Flow: flow, AttemptID: attemptID, Email: ada, Lists: lists(n)}
			all[fmt.Sprintf("confirmed-%s-%d", flow, n)] = view.Confirmed{Flow: flow, Lists: lists(n)}
		}
		for _, why := range reasons() {
			all[fmt.Sprintf("invalid-%s-%s", flow, why)] = view.Invalid{Flow: flow, Why: why}
			all[fmt.Sprintf("invalid-%s-%s-known", flow, why)] = view.Invalid{
				Flow: flow, Why: why, AttemptID: attemptID, Email: ada, ReplacedAt: mails()[0].Date, ReturnURL: returnURL,
			}
		}
	}
	return all
}
