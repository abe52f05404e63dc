package chromium

import (
	"context"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Tab is a tab that fails its test if the browser reports a problem that the test did not expect.
type Tab struct {
	T   testing.TB
	Ctx context.Context
	*Observer
}

// NewTab opens a tab in a running browser, and closes it when the test ends.
func NewTab(t testing.TB, parent context.Context, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	seen := &Observer{}
	// A page may still be fetching its icon when its server stops, so events after the test's end are ignored.
	listener := func(event any) {
		if t.Context().Err() == nil {
			seen.observe(event)
		}
	}
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithListener(listener))...)
	t.Cleanup(func() {
		closeTab()
		for _, problem := range seen.Problems() {
			t.Errorf("the browser reported: %s", problem)
		}
	})
	expect.NoError(t, chromedp.Do(ctx)) // the tab lives as long as the context of its first action
	return &Tab{t, ctx, seen}
}

// Launch starts a browser that stops when the test ends.
func Launch(t testing.TB, options ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	ctx, stop, err := Start(options...)
	expect.NoError(t, err)
	t.Cleanup(stop)
	return ctx
}

// Do takes steps in the tab.
func (b *Tab) Do(steps ...Step) {
	b.T.Helper()
	Run(b.T, b.Ctx, chromedp.Steps(steps...))
}

// Text returns the text that the page shows.
func (b *Tab) Text() string {
	b.T.Helper()
	return Run(b.T, b.Ctx, chromedp.Evaluate[string](`document.body.innerText`))
}
