// Package forms_test checks the public forms and pages over HTTP: the challenge,
// the wording that a form states, languages, headers and templates.
package forms_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

type object = harness.Object

const (
	ana, ben, cy = "ana@example.org", "ben@example.org", "cy@example.org"

	subscribePath = "/api/newsletter/subscribe"
	resendPath    = "/api/newsletter/resend"

	app      = "https://app.example.org"
	allowApp = "allowed_origins = [\"" + app + "\"]\n"

	weeklyWording, germanWording = "Send me The Weekly by email.", "Senden Sie mir den Wochenbrief."

	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + weeklyWording + `"
form_version = "form-1"
policy_version = "policy-1"
[lists.translations.de]
name = "Der Wochenbrief"
consent_text = "` + germanWording + `"
`
	offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "Send me offers."
form_version = "form-7"
policy_version = "policy-7"
ask_first_name = true
`
)

// atWithoutID has ID in place of an attempt's.
func atWithoutID(p *harness.Page) string {
	return regexp.MustCompile(`id=[0-9a-f-]{36}`).ReplaceAllString(p.At(), "id=ID")
}

// confirm opens the link of the next mail and presses the button.
func confirm(t *testing.T, s *harness.Browser, email string) *harness.Page {
	t.Helper()
	return s.Open(s.SMTP.Wait(t, email).Link).Submit("attempt")
}

// verify returns the verification's ID.
func verify(t *testing.T, s *harness.Browser, email string, more object) string {
	t.Helper()
	more["user_id"], more["email"] = email, email
	return s.Call(t, "/v1/email-verifications", more, "Idempotency-Key", "key").Expect(t, http.StatusCreated).ID(t)
}

// agreedTo is the wording of the latest line in an address's ledger.
func agreedTo(t *testing.T, s *harness.Browser, email string) any {
	t.Helper()
	events := s.Ledger(t, email)
	return events[len(events)-1]["consent_text"]
}

func preferencesOf(t *testing.T, s *harness.Browser, email string) string {
	t.Helper()
	return s.Subscriber(t, email)["subscriptions"].([]any)[0].(object)["unsubscribe_url"].(string)
}
