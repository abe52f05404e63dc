package resendsync_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func postWebhooks(s *harness.Replica) {
	s.Resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + harness.WebhookPath})
}
func loseWebhooks(s *harness.Replica) { s.Resend.SetEndpoint(resendtest.Endpoint{}) }
func holdWebhooks(s *harness.Replica) { s.Resend.SetEndpoint(resendtest.Endpoint{Hold: true}) }

// webhooksOf returns the webhooks that something causes, undelivered. Later ones are held too.
func webhooksOf(t *testing.T, s *harness.Replica, cause func()) []resendtest.Webhook {
	t.Helper()
	holdWebhooks(s)
	s.Resend.TakeWebhooks()
	cause()
	held := s.Resend.TakeWebhooks()
	if len(held) == 0 {
		t.Fatal("no webhook was fired")
	}
	return held
}

func stall(method, pattern string) resendtest.Fault { return resendtest.Stall().On(method, pattern) }

var idInPath = regexp.MustCompile(`(/contacts|/segments)/[^/]+`)

// requestsSince names the requests after the first few, with * for the contact and the segment.
func requestsSince(s *harness.Replica, from int) (names []string) {
	for _, request := range s.Resend.Requests()[from:] {
		if strings.HasPrefix(request.Path, "/webhooks") { // The event log is read by the real clock.
			continue
		}
		names = append(names, request.Method+" "+idInPath.ReplaceAllString(request.Path, "$1/*"))
	}
	return names
}

func writesSince(s *harness.Replica, from int) []string {
	return slices.DeleteFunc(requestsSince(s, from), func(name string) bool { return strings.HasPrefix(name, http.MethodGet) })
}

func contactOf(t *testing.T, s *harness.Replica, email string) resendtest.Contact {
	t.Helper()
	contact, found := s.Resend.Contact(email)
	if !found {
		t.Fatalf("Resend has no contact %s", email)
	}
	return contact
}

func isOptIn(request resendtest.Request) bool {
	return request.Method == http.MethodPost && strings.HasPrefix(request.Path, "/contacts") || strings.Contains(string(request.Body), `"opt_in"`)
}
