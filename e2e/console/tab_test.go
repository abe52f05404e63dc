package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// tab is a Chromium of its own, signed in. It fails its test on an error in the browser's log.
type tab struct {
	*harness.Replica
	t         *testing.T
	ctx       context.Context
	downloads string
}

func newTab(t *testing.T, s *harness.Replica) *tab {
	t.Helper()
	var mu sync.Mutex
	var problems []string
	b := &tab{Replica: s, t: t, downloads: t.TempDir()}
	ctx, stop, err := chromium.Start(chromium.During(t, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *log.EventEntryAdded:
			if event.Entry.Level == log.EntryLevelError {
				problems = append(problems, event.Entry.Text+" at "+event.Entry.URL)
			}
		case *runtime.EventExceptionThrown:
			problems = append(problems, event.ExceptionDetails.Text)
		}
	}))
	expect.NoError(t, err)
	t.Cleanup(func() {
		stop()
		mu.Lock()
		defer mu.Unlock()
		expect.Equal(t, "the browser's errors", strings.Join(problems, "\n"), "")
	})
	b.ctx = ctx
	b.do(chromium.Command(browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads}))
	return b.open("/console").fill("#key", harness.APIKey).press("Sign in")
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	return chromium.Run(b.t, b.ctx, action)
}

func (b *tab) do(steps ...chromium.Step) *tab {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
	return b
}

func (b *tab) open(path string) *tab {
	b.t.Helper()
	return b.do(chromedp.Navigate(b.URL + path))
}

func (b *tab) fill(field chromedp.CSS, text string) *tab {
	b.t.Helper()
	return b.do(chromedp.SendKeys(field, text))
}

// click presses the first button whose label starts so, with the mouse.
func (b *tab) click(label string) chromium.Step {
	b.t.Helper()
	if !run(b, chromedp.Evaluate[bool](fmt.Sprintf(`{
		document.querySelector("[data-next]")?.removeAttribute("data-next")
		!![...document.querySelectorAll("button")].find(button => button.textContent.startsWith(%q))?.toggleAttribute("data-next")
	}`, label))) {
		b.t.Fatalf("there is no button %q:\n%s", label, b.text())
	}
	return chromedp.Click(chromedp.CSS("[data-next]"))
}

// press waits for the page that the button leads to.
func (b *tab) press(label string) *tab {
	b.t.Helper()
	return b.do(chromium.Leave(b.click(label)))
}

func (b *tab) find(who string) *tab {
	b.t.Helper()
	return b.open("/console/search").fill("#who", who).press("Find")
}

func (b *tab) text() string {
	b.t.Helper()
	return strings.Join(strings.Fields(run(b, chromedp.Evaluate[string](`document.body.innerText`))), " ")
}

func (b *tab) shows(words ...string) *tab {
	b.t.Helper()
	expect.Text(b.t, b.text(), words...)
	return b
}

// submit is for a button that changes the page in place.
func (b *tab) submit(label, words string) *tab {
	b.t.Helper()
	b.do(b.click(label))
	harness.Eventually(b.t, "the page shows "+words, func() bool {
		return strings.Contains(b.text(), words) && run(b, chromedp.Evaluate[bool](`!document.querySelector("fieldset:disabled")`))
	})
	return b
}

// download returns the file that a button saves.
func (b *tab) download(label, pattern string) string {
	b.t.Helper()
	b.do(b.click(label))
	var content []byte
	harness.Eventually(b.t, pattern+" is saved", func() bool {
		if names, _ := filepath.Glob(filepath.Join(b.downloads, pattern)); len(names) > 0 {
			content, _ = os.ReadFile(names[0]) // it is tried again
		}
		return len(content) > 0
	})
	return string(content)
}

func (b *tab) choose(content string) *tab {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "readers.csv")
	expect.NoError(b.t, os.WriteFile(path, []byte(content), 0o600))
	return b.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
}
