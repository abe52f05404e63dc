//go:build engines

// Package engines takes a reader through the main journey in Firefox and in WebKitGTK, which
// differ from Chromium in their cookies, history and headers. Run it with scripts/test-engines.
package engines

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	ana, ben = "ana@example.org", "ben@example.org"

	checkInbox, subscribed = "Check your inbox", "Your subscription is confirmed"
	button                 = "main form button"
)

func TestFirefox(t *testing.T) { takeTheJourney(t, startFirefox) }
func TestWebKit(t *testing.T)  { takeTheJourney(t, startWebKit) }

func takeTheJourney(t *testing.T, start func(t *testing.T, proxy string) driver) {
	var page string
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, page)
	}))
	otherSite := strings.Replace("http://"+site.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	r := harness.Start(t, harness.SQLite, harness.Options{
		Config: fmt.Sprintf("allowed_origins = [%q]\n[limits]\nip_per_minute = 0\nchallenge = \"always\"", otherSite),
	})
	page = `<!doctype html><h1>My site</h1><script src="` + r.URL + `/embed.js" async></script>`
	site.Start()
	t.Cleanup(site.Close)
	// Whatever the browser fetches of its own accord ends here, so that it reaches nothing but loopback.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	b := browser{t, start(t, proxy.Listener.Addr().String())}

	t.Log("the hosted form, with a mistake, a correction, Back and reload")
	b.open(r.URL).fill("#email", "ana@").click(".choice input").click(button).shows("not an email address")
	b.reload().shows("not an email address").fill("#email", "example.com").click(button).shows(checkInbox, "ana@example.com")
	b.click(".entered a").shows("Subscribe to").clear("#email").fill("#email", ana).click(".choice input").click(button)
	b.shows(checkInbox, ana, "You can ask again in")
	mail := r.SMTP.Wait(t, ana)
	r.Drain(t)
	r.Clock.Advance(2 * time.Minute) // past the cooldown, so that a repeated POST would end the link
	b.reload().shows(checkInbox, ana).back().shows("Subscribe to").forward().shows(checkInbox, ana)

	t.Log("the link, clicked on another site")
	b.open(otherSite).shows("My site").run(`document.body.innerHTML = '<a href="` + mail.Link + `">Confirm</a>'`)
	b.click("a").shows("One step left", ana).click(button).shows(subscribed, "The Weekly").reload().shows(subscribed)

	t.Log("unsubscribing")
	link, _ := r.Subscriber(t, ana)["unsubscribe_url"].(string)
	b.open(link).click(button).shows("You’re unsubscribed").reload().shows("You’re unsubscribed")

	t.Log("the embed, with the code")
	b.open(otherSite).fill("[name=email]", ben).click("[type=checkbox]").click("button").shows(checkInbox, ben)
	code := r.SMTP.Wait(t, ben).Code
	b.fill("[name=code]", code[:3]+" "+code[3:]).click("button").shows(subscribed)

	r.Drain(t)
	expect.Equal(t, "mails sent", r.SMTP.Count(), 3)
	expect.Equal(t, "lines in the ledger", r.Count(t, "consent_events"), 3)
}
