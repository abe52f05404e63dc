package operations_test

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/optin"
)

func (s *site) signUp(emails ...string) {
	s.t.Helper()
	for _, email := range emails {
		s.Subscribe(s.t, email).Expect(s.t, http.StatusAccepted)
	}
}

func (s *site) signUpAs(email string, visitor optin.Visitor) error {
	_, err := s.signUpForHold(email, visitor)
	return err
}

func (s *site) signUpForHold(email string, visitor optin.Visitor) (*optin.Hold, error) {
	return s.app.Signups.Subscribe(s.t.Context(), optin.Signup{Email: email, Consent: true, Source: "form", Visitor: visitor})
}

func solved() optin.Visitor { return optin.Visitor{Solution: rand.Text()} }

var withoutScripts = optin.Visitor{Waits: true}

// tryCode reports whether the code confirmed a signup.
func (s *site) tryCode(email, code string, headers ...string) bool {
	reply := s.Do(s.t, http.MethodPost, "/api/newsletter/code", url.Values{"email": {email}, "code": {code}}.Encode(),
		append(headers, "Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html")...)
	return strings.Contains(reply.Header.Get("Location"), "/newsletter/confirmed")
}

// confirm answers the address's next mail.
func (s *site) confirm(email string) {
	s.t.Helper()
	if !s.tryCode(email, s.SMTP.Wait(s.t, email).Code) {
		s.t.Fatalf("the code of %s was refused", email)
	}
}

// press opens a link, submits the first form of its page, and returns the answer.
func (s *site) press(link string) harness.Reply {
	s.t.Helper()
	opened := s.Do(s.t, http.MethodGet, link, "").Expect(s.t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(opened.Header.Get("Set-Cookie"), ";")
	action, fields := firstForm(s.t, s.Do(s.t, http.MethodGet, opened.Header.Get("Location"), "", "Cookie", cookie).Body)
	return s.Do(s.t, http.MethodPost, action, fields.Encode(), "Cookie", cookie, "Content-Type", "application/x-www-form-urlencoded")
}

func (s *site) confirmByLink(link string) {
	s.t.Helper()
	if next := s.press(link).Header.Get("Location"); !strings.Contains(next, "/newsletter/confirmed") {
		s.t.Fatalf("the link's button leads to %q", next)
	}
}

// expectMailed insists on the number of mails to each address, and on none to any other.
func (s *site) expectMailed(emails ...string) {
	s.t.Helper()
	s.settle()
	want, got := map[string]int{}, map[string]int{}
	for _, email := range emails {
		want[email]++
		got[email] = len(s.SMTP.Messages(email))
	}
	expect.Equal(s.t, "mails by address", got, want)
	expect.Equal(s.t, "mails in all", s.SMTP.Count(), len(emails))
}

// signupsOf is what the operator is told of an address's signups.
func (s *site) signupsOf(email string) string {
	s.t.Helper()
	id, _ := s.Subscriber(s.t, email)["id"].(string)
	return s.Read(s.t, "/v1/subscribers/"+id+"/signups").Expect(s.t, http.StatusOK).Body
}

func firstForm(t *testing.T, page string) (action string, fields url.Values) {
	t.Helper()
	forms := harness.Elements(must(html.Parse(strings.NewReader(page))), "form")
	if len(forms) == 0 {
		t.Fatalf("the page has no form: %s", page)
	}
	fields = url.Values{}
	for _, input := range harness.Elements(forms[0], "input") {
		fields.Add(harness.Attributes(input)["name"], harness.Attributes(input)["value"])
	}
	return harness.Attributes(forms[0])["action"], fields
}
