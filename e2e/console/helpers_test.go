// Package console tests the operator's pages: over HTTP on both databases, and in Chromium.
package console

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
)

const weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email. I can leave at any time."
form_version = "2026-09"
policy_version = "2026-09"
`

const offers = `
[[lists]]
key = "offers"
name = "Workshops"
consent_text = "Tell me about new workshops."
form_version = "1"
policy_version = "1"
`

func join(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	s.JoinByCode(t, email, "weekly")
	expectStatus(t, s, email, "confirmed")
}

func verify(t *testing.T, s *harness.Replica, userID, email string) {
	t.Helper()
	id := s.StartVerification(t, userID, email, email)
	s.ConsumeCode(t, id, s.SMTP.Wait(t, email).Code).Expect(t, http.StatusOK)
}

func expectStatus(t *testing.T, s *harness.Replica, email, status string) {
	t.Helper()
	expect.Text(t, s.LookUp(t, email).Expect(t, http.StatusOK).Body, `"status":"`+status+`"`)
}
