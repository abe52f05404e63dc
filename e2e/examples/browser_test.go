// Package examples runs each app in examples/, with its own assent.toml, against the real server in Chromium.
package examples

import (
	"context"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	return &browser{t, chromium.Launch(t)}
}

func (b *browser) do(steps ...chromium.Step) *browser {
	b.t.Helper()
	chromium.Run(b.t, b.ctx, chromedp.Steps(steps...))
	return b
}

func (b *browser) open(url string) *browser {
	b.t.Helper()
	return b.do(chromedp.Navigate(url))
}

func (b *browser) waitFor(selector string) *browser {
	b.t.Helper()
	harness.Eventually(b.t, "the page has "+selector, func() bool { return b.text(selector) != "" })
	return b
}

// submit fills in a form's address, ticks its box if so told, and presses its button.
func (b *browser) submit(form, email string, tick bool) *browser {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(form+` [name="email"]`), email))
	if tick {
		b.do(chromedp.Click(chromedp.CSS(form + ` [type="checkbox"]`)))
	}
	return b.do(chromedp.Click(chromedp.CSS(form + " button")))
}

func (b *browser) press() *browser {
	b.t.Helper()
	return b.do(chromedp.Click(chromedp.CSS("form button")))
}

// text is empty while one page gives way to the next.
func (b *browser) text(selector string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		`document.readyState == "complete" ? document.querySelector("`+selector+`").innerText.replace(/\s+/g, " ").trim() : ""`))
	return text
}

// shows waits for a heading, as an app may change its page without loading one.
func (b *browser) shows(heading string) *browser {
	b.t.Helper()
	harness.Eventually(b.t, "the heading is "+heading, func() bool { return b.text("h1") == heading })
	return b
}
