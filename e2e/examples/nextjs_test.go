//go:build nextjs

package examples

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// hooks keeps every webhook. While it is holding, the app gets none, though Assent is told that it did.
type hooks struct {
	app     *app
	mu      sync.Mutex
	holding bool
	kept    []harness.Reply
}

func (h *hooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/hooks/assent" {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.kept = append(h.kept, harness.Reply{Header: r.Header.Clone(), Body: string(body)}); h.holding {
			return
		}
	}
	h.app.ServeHTTP(w, r)
}

func (h *hooks) hold() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.holding = true
}

// await returns all so far, once so many are of a type.
func (h *hooks) await(count int, eventType string) (all []harness.Reply) {
	harness.Eventually(h.app.t, "Assent has sent "+eventType, func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		all = slices.Clone(h.kept)
		return count == len(slices.DeleteFunc(slices.Clone(all), func(hook harness.Reply) bool { return !strings.Contains(hook.Body, `"`+eventType+`"`) }))
	})
	return all
}

// deliver sends the newest first.
func (h *hooks) deliver(all []harness.Reply, want int) {
	for _, hook := range slices.Backward(all) {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/hooks/assent", strings.NewReader(hook.Body))
		r.Header = hook.Header
		if h.app.ServeHTTP(w, r); w.Code != want {
			h.app.t.Fatalf("the app answered a webhook with %d, want %d", w.Code, want)
		}
	}
}

func buildNextJS(t *testing.T, a *app) (folder string) {
	const source = "../../examples/nextjs"
	folder, a.environ = t.TempDir(), append(a.environ, "NEXT_TELEMETRY_DISABLED=1")
	expect.NoError(t, os.CopyFS(folder, os.DirFS(source)))
	expect.NoError(t, os.Rename(filepath.Join(folder, "env.example"), filepath.Join(folder, ".env.local")))
	a.installSDK(folder)
	a.run(folder, "npm", "run", "build")
	return folder
}

func TestTheNextJSApp(t *testing.T) {
	h := &hooks{}
	a := newApp(t, "nextjs", func(a *app) http.Handler { h.app = a; return h })
	folder := buildNextJS(t, a)
	start := func() (stop func()) {
		return a.start(folder, "node", "node_modules/next/dist/bin/next", "start", "--hostname", "127.0.0.1", "--port", "0")
	}
	stop, b := start(), newBrowser(t)
	a.verifyAna(b)

	// All this happens behind the app's back.
	h.hold()
	b.open(a.url).submit("#signup", ben, false).shows("Check your inbox")
	code := a.assent.SMTP.Wait(t, ben).Code
	a.assent.Post(t, "/api/verify/code", harness.Object{"email": ben, "code": code}).Expect(t, http.StatusSeeOther)
	b.open(a.url).waitFor("#subscribe").submit("#subscribe", ben, true).waitFor("[data-status=sent]")
	h.await(2, "subscription.requested")
	b.open(a.assent.SMTP.Wait(t, ben).Link).press().shows("Your subscription is confirmed")
	h.await(2, "subscription.confirmed")
	h.await(2, "verification.consumed")
	a.assent.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	all := h.await(1, "subscription.unsubscribed")

	forged := all[len(all)-1]
	forged.Body += " "
	h.deliver([]harness.Reply{forged}, http.StatusUnauthorized)
	for range 2 {
		h.deliver(all, http.StatusNoContent)
		a.lists(b, ana+" yes no", ben+" yes yes")
	}

	// No webhook tells of this, so it takes the feed. Nor can older ones undo it.
	stop()
	a.assent.Call(t, "/v1/erasures", harness.Object{"email": ben}).Expect(t, http.StatusOK)
	stop = start()
	a.lists(b, ana+" yes no", ben+" yes no")
	h.deliver(all, http.StatusNoContent)
	a.lists(b, ana+" yes no", ben+" yes no")

	stop()
	a.join(ben)
	stop = start()
	a.lists(b, ana+" yes no", ben+" yes yes")
	stop()
	a.swapReadersUnheard()
	stop = start()
	a.lists(b, ana+" yes yes", ben+" yes no")

	stop()
	a.useAssent("cooldown = \"2s\"")
	stop = start()
	a.correctATypo(b)

	// This challenges every signup, and has room for one mail before it holds them.
	stop()
	a.useAssent("challenge = \"always\"\nsurge_per_hour = 1")
	start()
	a.signUpInAFlood(b)

	// A second sign-up within the cooldown is told of the first one's mail.
	for range 2 {
		b.open(a.url).submit("#signup", "cat@example.org", false).shows("Check your inbox")
	}
	expect.Equal(t, "verifications", a.assent.Count(t, "attempts WHERE email = 'cat@example.org'"), 1)
}

// useAssent swaps in a new server with these limits.
func (a *app) useAssent(limits string) {
	settings := strings.Replace(sdkSettings, "https://app.example.org", a.url, 1) + "[limits]\n" + limits
	a.assent = harness.Start(a.t, harness.SQLite, harness.Options{Config: settings})
	a.environ = append(a.environ, "ASSENT_URL="+a.assent.URL, "ASSENT_API_KEY="+harness.APIKey)
}

// correctATypo takes the SDK's React form through the hint, "Wrong address?", a resend and the code.
func (a *app) correctATypo(b *browser) {
	const typo, meant = "ana@gmial.com", "ana@gmail.com"
	in := func(selector string) chromedp.CSS { return chromedp.CSS("#subscribe " + selector) }
	says := func(words string) {
		a.t.Helper()
		harness.Eventually(a.t, "the form says "+words, func() bool { return strings.Contains(b.text("#subscribe"), words) })
	}
	b.open(a.url).waitFor("#subscribe").do(chromedp.SendKeys(in("[name=email]"), typo), chromedp.Click(in("[type=checkbox]")))
	says("Did you mean gmail.com?")
	b.do(chromedp.Click(in("button")))
	says(typo + " Wrong address? Did you mean gmail.com?")

	// The box is still ticked, and the address has the focus.
	b.do(chromedp.Click(in("[type=button]"))).waitFor("#subscribe:has([name=email]:focus)")
	b.do(chromedp.SetValue(in("[name=email]"), meant), chromedp.Click(in("button")))
	says("Open Gmail")
	says("You can ask again in")
	first := a.assent.SMTP.Wait(a.t, meant)
	a.assent.Drain(a.t)
	a.assent.Clock.Advance(time.Minute)
	b.waitFor("[name=resend]:enabled").do(chromedp.Click(in("[name=resend]"))).waitFor("[name=resend]:disabled")
	code := a.assent.SMTP.Wait(a.t, meant).Code

	b.do(chromedp.SendKeys(in("[name=code]"), first.Code+kb.Enter))
	says("That didn’t work")
	b.do(chromedp.SetValue(in("[name=code]"), code), chromedp.KeyEvent(kb.Enter)).shows("Your subscription is confirmed")
}

// signUpInAFlood takes the SDK's React form through a refusal, the challenge and the waiting line.
func (a *app) signUpInAFlood(b *browser) {
	submit := func(email string) *browser {
		return b.open(a.url).waitFor("#subscribe").submit("#subscribe", email, true)
	}
	submit("nobody").waitFor("#subscribe:has([aria-invalid=true]) [role=alert]")

	b.open(a.url).waitFor("#subscribe").do(chromedp.SendKeys(chromedp.CSS("#subscribe [name=email]"), ana))
	chromium.Run(a.t, b.ctx, chromedp.Evaluate[bool](`{
		const form = document.getElementById("subscribe"), send = fetch
		window.posts = 0
		window.fetch = (...request) => (posts++, send(...request))
		form.elements.list.click(); form.requestSubmit(); form.requestSubmit(); true
	}`))
	b.waitFor("[data-status=sent] [role=status]")
	expect.Equal(a.t, "posts after a double click: one without a solution and one with it",
		chromium.Run(a.t, b.ctx, chromedp.Evaluate[int]("posts")), 2)
	a.assent.SMTP.Wait(a.t, ana)

	submit(ben).waitFor("[data-status=in_line] [role=status]:last-child").waitFor("[data-status=sent] [role=status]")
	b.open(a.assent.SMTP.Wait(a.t, ben).Link).press().shows("Your subscription is confirmed")
}
