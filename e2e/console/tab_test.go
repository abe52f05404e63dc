package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// tab is a Chromium of its own, signed in.
type tab struct {
	*harness.Replica
	*chromium.Tab
	downloads string
}

func newTab(t *testing.T, s *harness.Replica) *tab {
	t.Helper()
	b := &tab{s, chromium.NewTab(t, chromium.Launch(t)), t.TempDir()}
	b.do(chromium.Command(browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads}))
	return b.open("/console").fill("#key", harness.APIKey).press("Sign in")
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.T.Helper()
	return chromium.Run(b.T, b.Ctx, action)
}

func (b *tab) do(steps ...chromium.Step) *tab {
	b.T.Helper()
	b.Tab.Do(steps...)
	return b
}

func (b *tab) open(path string) *tab {
	b.T.Helper()
	return b.do(chromedp.Navigate(b.URL + path))
}

func (b *tab) fill(field chromedp.CSS, text string) *tab {
	b.T.Helper()
	return b.do(chromedp.SendKeys(field, text))
}

// click presses the first button whose label starts so, with the mouse.
func (b *tab) click(label string) chromium.Step {
	b.T.Helper()
	if !run(b, chromedp.Evaluate[bool](fmt.Sprintf(`{
		document.querySelector("[data-next]")?.removeAttribute("data-next")
		!![...document.querySelectorAll("button")].find(button => button.textContent.startsWith(%q))?.toggleAttribute("data-next")
	}`, label))) {
		b.T.Fatalf("there is no button %q:\n%s", label, b.text())
	}
	return chromedp.Click(chromedp.CSS("[data-next]"))
}

// press waits for the page that the button leads to.
func (b *tab) press(label string) *tab {
	b.T.Helper()
	return b.do(chromium.Leave(b.click(label)))
}

// back waits for words, because a page that comes from the browser's memory fires no load event.
func (b *tab) back(words string) *tab {
	b.T.Helper()
	run(b, chromedp.Evaluate[int](`setTimeout(() => history.back())`))
	harness.Eventually(b.T, "the earlier page shows "+words, func() bool {
		shown := fmt.Sprintf(`document.readyState == "complete" && document.body.innerText.includes(%q)`, words)
		arrived, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[bool](shown)) // it fails between two pages
		return arrived
	})
	return b
}

func (b *tab) find(who string) *tab {
	b.T.Helper()
	return b.open("/console/search").fill("#who", who).press("Find")
}

func (b *tab) text() string {
	b.T.Helper()
	return strings.Join(strings.Fields(b.Text()), " ")
}

func (b *tab) shows(words ...string) *tab {
	b.T.Helper()
	expect.Text(b.T, b.text(), words...)
	return b
}

// submit is for a button that changes the page in place.
func (b *tab) submit(label, words string) *tab {
	b.T.Helper()
	b.do(b.click(label))
	harness.Eventually(b.T, "the page shows "+words, func() bool {
		return strings.Contains(b.text(), words) && run(b, chromedp.Evaluate[bool](`!document.querySelector("fieldset:disabled")`))
	})
	return b
}

// download returns the file that a button saves.
func (b *tab) download(label, pattern string) string {
	b.T.Helper()
	b.do(b.click(label))
	var content []byte
	harness.Eventually(b.T, pattern+" is saved", func() bool {
		if names, _ := filepath.Glob(filepath.Join(b.downloads, pattern)); len(names) > 0 {
			content, _ = os.ReadFile(names[0]) // it is tried again
		}
		return len(content) > 0
	})
	return string(content)
}

func (b *tab) choose(content string) *tab {
	b.T.Helper()
	path := harness.WriteFile(b.T, "readers.csv", content)
	return b.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
}
