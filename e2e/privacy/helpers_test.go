package privacy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	// top lets a test name a request's IP address.
	top   = "name = \"Dev Fieldnotes\"\ntrusted_proxies = [\"127.0.0.1/32\"]\n"
	usual = top + harness.Weekly + harness.Offers + harness.NoLimits
)

// drainMail is Drain, but a dead mail keeps it waiting too.
func drainMail(t *testing.T, s *harness.Replica) {
	t.Helper()
	s.AwaitRows(t, `jobs WHERE kind IN ('mail', 'batch')`, 0)
}

// signUpWith sends the fields from an IP address. The list is the weekly one.
func signUpWith(t *testing.T, s *harness.Replica, email, ip string, fields object) *harness.Mail {
	t.Helper()
	fields["email"], fields["consent"], fields["list"] = email, true, "weekly"
	s.Post(t, "/api/newsletter/subscribe", fields, "X-Forwarded-For", ip).Expect(t, http.StatusAccepted)
	return s.NextMail(t, email)
}

// openLink opens a mailed link, and returns a press of its button, which says where it led.
func openLink(t *testing.T, s *harness.Replica, link string) (press func() string) {
	t.Helper()
	page := s.OpenLink(t, link)
	page.FormWithButton(t, "Confirm")
	return func() string { return destination(t, page.PostTo(s)) }
}

// expectDead checks that neither a mail's link nor its code does anything.
func expectDead(t *testing.T, s *harness.Replica, flow string, m *harness.Mail) {
	t.Helper()
	expect.Equal(t, "where an old link leads", destination(t, s.Do(t, http.MethodGet, m.Link, "")), "/"+flow+"/invalid")
	s.EnterCode(t, flow, m.To, m.Code).Expect(t, http.StatusUnprocessableEntity)
}

// claim starts a user's verification of an address.
func claim(t *testing.T, s *harness.Replica, userID, email string) *harness.Mail {
	t.Helper()
	s.Verify(t, userID, fmt.Sprint("key-", s.SMTP.Count()), email).Expect(t, http.StatusCreated)
	return s.NextMail(t, email)
}

// prove also answers it.
func prove(t *testing.T, s *harness.Replica, userID, email string) {
	t.Helper()
	s.Confirm(t, claim(t, s, userID, email).Link)
}

func destination(t *testing.T, reply harness.Reply) string {
	t.Helper()
	return strings.TrimPrefix(reply.Redirect(t), harness.Origin)
}
