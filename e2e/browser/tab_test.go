package browser

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const mainButton = chromedp.CSS(`main form button`)

type step = chromium.Step

// tab has the steps of a reader on the public pages.
type tab struct{ *chromium.Tab }

func newTab(t testing.TB, parent context.Context, options ...chromedp.ContextOption) *tab {
	t.Helper()
	return &tab{chromium.NewTab(t, parent, options...)}
}

// anotherTab shares this one's cookies.
func (b *tab) anotherTab() *tab {
	b.T.Helper()
	return newTab(b.T, b.Ctx)
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.T.Helper()
	return chromium.Run(b.T, b.Ctx, action)
}

// leave takes steps that lead to another page, and waits until it has loaded.
func (b *tab) leave(steps ...step) {
	b.T.Helper()
	b.Do(chromium.Leave(steps...))
}

func (b *tab) open(url string) *tab {
	b.T.Helper()
	b.Do(chromedp.Navigate(url))
	return b
}

func (b *tab) press(button chromedp.CSS) *tab {
	b.T.Helper()
	b.leave(chromedp.Click(button))
	return b
}

// popUp takes a step that opens a new tab, and returns that once it has loaded.
func (b *tab) popUp(opening step) *tab {
	b.T.Helper()
	b.Do(opening)
	opener := chromedp.FromContext(b.Ctx).Target.TargetID
	var opened target.ID
	harness.Eventually(b.T, "a new tab opens", func() bool {
		targets, err := chromedp.Targets(b.Ctx)
		expect.NoError(b.T, err)
		for _, info := range targets {
			if info.OpenerID == opener && info.Title != "" && strings.HasPrefix(info.URL, "http") {
				opened = info.TargetID
			}
		}
		return opened != ""
	})
	popUp := newTab(b.T, b.Ctx, chromedp.WithTargetID(opened))
	harness.Eventually(b.T, "the new tab has loaded", func() bool {
		return run(popUp, chromedp.Evaluate[bool](`location.protocol == "http:" && document.readyState == "complete"`))
	})
	return popUp
}

func (b *tab) url() string {
	b.T.Helper()
	return run(b, chromedp.Location())
}

// shows wants the page's heading, and any other words on it.
func (b *tab) shows(heading string, words ...string) *tab {
	b.T.Helper()
	if got := run(b, chromedp.Evaluate[string](`document.querySelector("h1")?.innerText ?? ""`)); got != heading {
		b.T.Fatalf("the heading is %q, want %q, at %s:\n%s", got, heading, b.url(), b.Text())
	}
	for _, wanted := range words {
		if text := b.Text(); !strings.Contains(text, wanted) {
			b.T.Errorf("%q is not on the page:\n%s", wanted, text)
		}
	}
	return b
}

// arrivesAt is shows for a page that a script leads to.
func (b *tab) arrivesAt(heading string, words ...string) *tab {
	b.T.Helper()
	harness.Eventually(b.T, "the page is headed "+heading, func() bool {
		// It fails while one page gives way to the next.
		got, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.querySelector("h1")?.innerText ?? "" : ""`))
		return got == heading
	})
	return b.shows(heading, words...)
}

// comesToSay waits for words that a script puts on the page.
func (b *tab) comesToSay(words string) *tab {
	b.T.Helper()
	harness.Eventually(b.T, "the page says "+words, func() bool { return strings.Contains(b.Text(), words) })
	return b
}

// await runs the body of an async function.
func await[T any](b *tab, body string) T {
	b.T.Helper()
	return run(b, chromedp.Evaluate[T]("(async () => {"+body+"})()", chromedp.EvalAwaitPromise))
}

func (b *tab) withoutJavaScript() *tab {
	b.T.Helper()
	b.Do(chromium.Command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	return b
}
