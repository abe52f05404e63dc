// Package flows_test checks what Assent promises its users, by driving the real
// server over HTTP and reading its mail from a real SMTP server.
package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
)

const (
	subscribePath     = "/api/newsletter/subscribe"
	resendPath        = "/api/newsletter/resend"
	verificationsPath = "/v1/email-verifications"
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	behindProxy = "trusted_proxies = [\"127.0.0.1/32\", \"10.0.0.0/8\"]\n"
	allowApp    = "allowed_origins = [\"https://app.example.org\"]\n"
)

func askAgain(t *testing.T, s *harness.Replica, email, list string) {
	t.Helper()
	s.Post(t, resendPath, object{"email": email, "list": list}).Expect(t, http.StatusAccepted)
}

// verify creates a verification, and returns its ID and its mail.
func verify(t *testing.T, s *harness.Replica, userID, key, email string) (id string, m *harness.Mail) {
	t.Helper()
	return s.StartVerification(t, userID, key, email), s.NextMail(t, email)
}
