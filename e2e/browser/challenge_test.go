package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
)

const (
	always        = "[limits]\nchallenge = \"always\"\n"
	subscribePath = "/api/newsletter/subscribe"
)

// plainForm is another site's, with a field whose name hides a form's own method.
func plainForm(r *harness.Replica) string {
	return fmt.Sprintf(`<form method="post" action="%s"><input id="email" name="email">
		<div class="choice"><label><input type="checkbox" name="consent"> Yes</label></div>
		<input type="hidden" name="first_name" value="Zoë &quot;Z&quot;"><input type="hidden" name="source" value="footer">
		<button name="submit" value="Go">Go</button></form>`, r.URL+subscribePath)
}

func TestTheHostedFormSolvesTheChallengeUnseen(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(always+`cooldown = "0s"`))
	b := newBrowser(t).open(r.URL).fillInSignup(ana).shows(checkInbox)
	r.SMTP.Wait(t, ana)

	b.press("#resend button").shows(checkInbox)
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed)
}

func TestTheSolverIsNotLoadedWhileNoChallengeIsDue(t *testing.T) {
	t.Parallel()
	b := newBrowser(t).open(harness.Start(t, harness.SQLite, harness.Local("")).URL).fillInSignup(ana).shows(checkInbox)
	if asked, loaded := b.RequestsTo("/api/newsletter/challenge"), b.RequestsTo("solver.js"); asked != 1 || loaded != 0 {
		t.Errorf("it asked %d times for a challenge, and %d times for the solver", asked, loaded)
	}
}

func TestAPlainFormOnAnySiteIsCarriedThroughTheChallenge(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(always))
	b := newBrowser(t).open(otherSite(t, plainForm(r)))
	b.ExpectRefusalAt(r.URL + subscribePath)
	b.fillInSignup(ana).arrivesAt(checkInbox, "should arrive soon")

	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed)
	if r.Count(t, `subscribers WHERE first_name = 'Zoë "Z"'`) != 1 || r.Count(t, `consent_events WHERE source = 'footer'`) != 1 {
		t.Error("fields were lost on the way")
	}
}

func TestWithoutJavaScriptTheSignupWaitsAndSaysSo(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(always))
	b := newBrowser(t).withoutJavaScript().open(otherSite(t, plainForm(r)))
	b.ExpectRefusalAt(r.URL + subscribePath)
	if text := b.fillInSignup(ana).shows("A quick check", "has to wait").Text(); strings.Contains(text, "Your browser is doing") {
		t.Errorf("the page claims to be at work:\n%s", text)
	}
	b.press(mainButton).shows(checkInbox, "It may take a while.")
	if held := r.Count(t, "jobs WHERE state = 'unsolved'"); held != 1 || r.SMTP.Count() != 0 {
		t.Errorf("%d mails wait and %d have gone, want one that waits", held, r.SMTP.Count())
	}
}

// A site on plain HTTP has no WebCrypto.
func TestAnAllowedSiteSignsUpByFetchAndImportsTheSolver(t *testing.T) {
	t.Parallel()
	for host, kind := range map[string]string{"localhost": "object", chromium.PlainHost: "undefined"} {
		t.Run(host, func(t *testing.T) {
			site := strings.Replace(neighbour(t, ""), "127.0.0.1", host, 1)
			r := harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("allowed_origins = [%q]\n", site)+always))
			b := newBrowser(t).open(site)
			b.ExpectRefusalAt(r.URL + subscribePath)
			got := await[string](b, fmt.Sprintf(`
				const post = more => fetch(%q, {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({email: %q, consent: true, ...more})})
				const first = await post(), {solve} = await import(%q)
				const second = await post({solution: await solve((await first.json()).challenge)})
				return [typeof crypto.subtle, first.status, second.status].join(" ")`, r.URL+subscribePath, ana, r.URL+"/solver.js"))
			if want := kind + " 428 202"; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
			r.SMTP.Wait(t, ana)
		})
	}
}
