package operations_test

import (
	"crypto/rand"
	"net/http"

	"github.com/assent-mail/assent/internal/optin"
)

func (s *surgeRig) signUpAs(email string, visitor optin.Visitor) error {
	_, err := s.signUpForHold(email, visitor)
	return err
}

func (s *surgeRig) signUpForHold(email string, visitor optin.Visitor) (*optin.Hold, error) {
	return s.app.Signups.Subscribe(s.t.Context(), optin.Signup{Email: email, Consent: true, Source: "form", Visitor: visitor})
}

func solved() optin.Visitor { return optin.Visitor{Solution: rand.Text()} }

var withoutScripts = optin.Visitor{Waits: true}

// expectMailed insists on the number of mails to each address, and on none to any other.
func (s *surgeRig) expectMailed(emails ...string) {
	s.t.Helper()
	s.settle()
	s.ExpectMailed(s.t, emails...)
}

// signupsOf is what the operator is told of an address's signups.
func (s *surgeRig) signupsOf(email string) string {
	s.t.Helper()
	return s.Read(s.t, s.SubscriberPath(s.t, email)+"/signups").Expect(s.t, http.StatusOK).Body
}
