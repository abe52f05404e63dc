package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
)

// tab is a Chromium of its own, signed in. It fails its test on an error in the browser's log.
type tab struct {
	site
	ctx       context.Context
	downloads string
}

func (s site) chromium() *tab {
	t := s.t
	t.Helper()
	program := os.Getenv("ASSENT_TEST_CHROMIUM")
	if program == "" {
		t.Fatal("ASSENT_TEST_CHROMIUM is not set: run this test with scripts/test, which takes go test's arguments")
	}
	var mu sync.Mutex
	var problems []string
	b := &tab{site: s, downloads: t.TempDir()}
	ctx, stop := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-features", "Translate,IsolateSandboxedIframes"),
	})...), chromedp.WithListener(func(event any) {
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
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // it waits for the processes, which write to their profile
		stop()
		mu.Lock()
		defer mu.Unlock()
		expect(t, "the browser's errors", strings.Join(problems, "\n"), "")
	})
	b.ctx = ctx
	check(t, chromedp.Do(ctx))
	b.do(command(browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads}))
	return b.open("/console").fill("#key", harness.APIKey).press("Sign in")
}

func command[Params, Result any](name cdp.Command[Params, Result], params Params) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, in *chromedp.Target) error {
		_, err := cdp.Call(ctx, in, name, params)
		return err
	})
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute) // only ends a test that has failed
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	check(b.t, err)
	return result
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) *tab {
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
func (b *tab) click(label string) chromedp.Action[chromedp.Void] {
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
	click := b.click(label)
	return b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, click)
		return err
	}))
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
	expectText(b.t, b.text(), words...)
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
	check(b.t, os.WriteFile(path, []byte(content), 0o600))
	return b.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
}
