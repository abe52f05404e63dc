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

// tab fails its test if it ends with a problem that the test did not expect.
type tab struct {
	t   *testing.T
	ctx context.Context
	*observer
}

func newTab(t *testing.T, parent context.Context, options ...chromedp.ContextOption) *tab {
	t.Helper()
	seen := &observer{}
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithListener(chromium.During(t, seen.observe)))...)
	t.Cleanup(func() {
		closeTab()
		for _, problem := range seen.problems() {
			t.Errorf("the browser reported: %s", problem)
		}
	})
	expect.NoError(t, chromedp.Do(ctx)) // the tab lives as long as the context of its first action
	return &tab{t, ctx, seen}
}

// anotherTab shares this one's cookies.
func (b *tab) anotherTab() *tab {
	b.t.Helper()
	return newTab(b.t, b.ctx)
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	return chromium.Run(b.t, b.ctx, action)
}

func (b *tab) do(steps ...step) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// leave takes steps that lead to another page, and waits until it has loaded.
func (b *tab) leave(steps ...step) {
	b.t.Helper()
	b.do(chromium.Leave(steps...))
}

func (b *tab) open(url string) *tab {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	return b
}

func (b *tab) press(button chromedp.CSS) *tab {
	b.t.Helper()
	b.leave(chromedp.Click(button))
	return b
}

// popUp takes a step that opens a new tab, and returns that once it has loaded.
func (b *tab) popUp(opening step) *tab {
	b.t.Helper()
	b.do(opening)
	opener := chromedp.FromContext(b.ctx).Target.TargetID
	var opened target.ID
	harness.Eventually(b.t, "a new tab opens", func() bool {
		targets, err := chromedp.Targets(b.ctx)
		expect.NoError(b.t, err)
		for _, info := range targets {
			if info.OpenerID == opener && info.Title != "" && strings.HasPrefix(info.URL, "http") {
				opened = info.TargetID
			}
		}
		return opened != ""
	})
	popUp := newTab(b.t, b.ctx, chromedp.WithTargetID(opened))
	harness.Eventually(b.t, "the new tab has loaded", func() bool {
		return run(popUp, chromedp.Evaluate[bool](`location.protocol == "http:" && document.readyState == "complete"`))
	})
	return popUp
}

func (b *tab) url() string {
	b.t.Helper()
	return run(b, chromedp.Location())
}

func (b *tab) text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string](`document.body.innerText`))
}

// shows wants the page's heading, and any other words on it.
func (b *tab) shows(heading string, words ...string) *tab {
	b.t.Helper()
	if got := run(b, chromedp.Evaluate[string](`document.querySelector("h1")?.innerText ?? ""`)); got != heading {
		b.t.Fatalf("the heading is %q, want %q, at %s:\n%s", got, heading, b.url(), b.text())
	}
	for _, wanted := range words {
		if text := b.text(); !strings.Contains(text, wanted) {
			b.t.Errorf("%q is not on the page:\n%s", wanted, text)
		}
	}
	return b
}

// arrivesAt is shows for a page that a script leads to.
func (b *tab) arrivesAt(heading string, words ...string) *tab {
	b.t.Helper()
	harness.Eventually(b.t, "the page is headed "+heading, func() bool {
		// It fails while one page gives way to the next.
		got, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.querySelector("h1")?.innerText ?? "" : ""`))
		return got == heading
	})
	return b.shows(heading, words...)
}

// comesToSay waits for words that a script puts on the page.
func (b *tab) comesToSay(words string) *tab {
	b.t.Helper()
	harness.Eventually(b.t, "the page says "+words, func() bool { return strings.Contains(b.text(), words) })
	return b
}

// await runs the body of an async function.
func await[T any](b *tab, body string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T]("(async () => {"+body+"})()", chromedp.EvalAwaitPromise))
}

func (b *tab) withoutJavaScript() *tab {
	b.t.Helper()
	b.do(chromium.Command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	return b
}
