package forms_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestANewMailFromTheCodePageDoesNotLeadToAnotherListsPendingURL(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+`
[[lists]]
key = "events"
name = "Events"
consent_text = "Tell me about events."
form_version = "1"
policy_version = "1"
pending_url = "https://example.org/events/almost"
`)).Browser(t).With("Sec-Fetch-Mode", "navigate")
	refused := s.SendForm("/api/newsletter/code", url.Values{"email": {ana}, "code": {"000000"}})
	s.Open(refused.Header.Get("Location")).Submit("lists").Says(http.StatusOK, "Check your inbox", ana)
}
