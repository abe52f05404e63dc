package resendsync_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const webhookPath = "/webhooks/resend"

func (s *site) postWebhooks() { s.resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + webhookPath}) }
func (s *site) loseWebhooks() { s.resend.SetEndpoint(resendtest.Endpoint{}) }
func (s *site) holdWebhooks() { s.resend.SetEndpoint(resendtest.Endpoint{Hold: true}) }

func (s *site) awaitWebhooks() {
	s.t.Helper()
	expect.NoError(s.t, s.resend.WaitForWebhooks(s.t.Context()))
}

// webhooksOf returns the webhooks that something causes, undelivered. Later ones are held too.
func (s *site) webhooksOf(cause func()) []resendtest.Webhook {
	s.t.Helper()
	s.holdWebhooks()
	s.resend.TakeWebhooks()
	cause()
	held := s.resend.TakeWebhooks()
	if len(held) == 0 {
		s.t.Fatal("no webhook was fired")
	}
	return held
}

func stall(method, pattern string) resendtest.Fault { return resendtest.Stall().On(method, pattern) }

var idInPath = regexp.MustCompile(`(/contacts|/segments)/[^/]+`)

// requestsSince names the requests after the first few, with * for the contact and the segment.
func (s *site) requestsSince(from int) (names []string) {
	for _, request := range s.resend.Requests()[from:] {
		names = append(names, request.Method+" "+idInPath.ReplaceAllString(request.Path, "$1/*"))
	}
	return names
}

func (s *site) writesSince(from int) []string {
	return slices.DeleteFunc(s.requestsSince(from), func(name string) bool { return strings.HasPrefix(name, http.MethodGet) })
}

func (s *site) contact(email string) resendtest.Contact {
	s.t.Helper()
	contact, found := s.resend.Contact(email)
	if !found {
		s.t.Fatalf("Resend has no contact %s", email)
	}
	return contact
}

func isOptIn(request resendtest.Request) bool {
	return request.Method == http.MethodPost && strings.HasPrefix(request.Path, "/contacts") || strings.Contains(string(request.Body), `"opt_in"`)
}

func (s *site) post(webhook resendtest.Webhook, header http.Header) harness.Reply {
	s.t.Helper()
	var headers []string
	for name := range header {
		headers = append(headers, name, header.Get(name))
	}
	return s.Do(s.t, http.MethodPost, webhookPath, string(webhook.Body), headers...)
}

// deliver signs by the real clock, which is the one that a signature's age goes by.
func (s *site) deliver(webhooks ...resendtest.Webhook) {
	s.t.Helper()
	for _, webhook := range webhooks {
		s.post(webhook, webhook.Header(time.Now())).Expect(s.t, http.StatusOK)
	}
}
