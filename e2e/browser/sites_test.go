package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"

	checkInbox = "Check your inbox"
	oneStep    = "One step left"
	enterCode  = "Enter your code"
	subscribed = "Your subscription is confirmed"
	verified   = "Your address is confirmed"

	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email."
form_version = "1"
policy_version = "1"
`
)

// wantConsents wants so many confirmed subscriptions of an address, and as many lines in its ledger.
func wantConsents(t *testing.T, r *harness.Replica, email string, want int) {
	t.Helper()
	whose := fmt.Sprintf(` WHERE subscriber_id = (SELECT id FROM subscribers WHERE address_key = '%s')`, email)
	confirmed, lines := r.Count(t, "subscriptions"+whose+" AND status = 'confirmed'"), r.Count(t, "consent_events"+whose)
	if confirmed != want || lines != want {
		t.Errorf("%s has %d confirmed subscriptions and %d lines in the ledger, want %d", email, confirmed, lines, want)
	}
}

func (b *tab) fillInSignup(email string) *tab {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.ID("email"), email), chromedp.Click(chromedp.CSS(`.choice label`)))
	return b.press(mainButton)
}

func (b *tab) fillInCode(email, code string) *tab {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.ID("email"), email), chromedp.SendKeys(chromedp.ID("code"), code))
	return b.press(mainButton)
}

// neighbour serves a page, headed by its path, on Assent's host but another
// port. To a browser that is the same site and another origin.
func neighbour(t *testing.T, body string) (origin string) {
	return serve(t, func(path string) string { return fmt.Sprintf(`<main><h1>%s</h1>%s</main>`, path, body) })
}

func serve(t *testing.T, page func(path string) string) (origin string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,">`, page(r.URL.Path))
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// otherSite is a neighbour under another host name.
func otherSite(t *testing.T, body string) (origin string) {
	return strings.Replace(neighbour(t, body), "127.0.0.1", "localhost", 1)
}
