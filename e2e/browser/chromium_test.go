// Package browser tests the public pages in Chromium, for what only a browser
// decides: which cookies travel, what the content policy allows, and what is on screen.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
)

// plainHost leads to this machine too, but a browser does not count its pages as secure.
const plainHost = "plain.example"

// chromium is the one process that the tests share.
var chromium context.Context

func TestMain(m *testing.M) {
	ctx, stop, err := startChromium()
	if err != nil {
		fmt.Fprintln(os.Stderr, "starting Chromium:", err)
		os.Exit(1)
	}
	defer stop()
	chromium = ctx
	m.Run()
}

// startChromium leaves the sandbox on, unless chromedp finds that it runs as root.
func startChromium(options ...chromedp.ExecAllocatorOption) (context.Context, func(), error) {
	program := os.Getenv("ASSENT_TEST_CHROMIUM")
	if program == "" {
		return nil, nil, errors.New("ASSENT_TEST_CHROMIUM is not set: run this test with scripts/test, which takes go test's arguments")
	}
	options = slices.Concat(chromedp.DefaultExecAllocatorOptions[:], options, []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		// The inbox's frame stays in its page's process, so that its errors reach the page's log.
		chromedp.Flag("disable-features", "Translate,IsolateSandboxedIframes"),
	})
	ctx, stop := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(options...))
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	// A graceful end waits for the child processes, which would go on writing to the profile.
	return ctx, func() { _ = chromedp.Cancel(ctx) }, nil
}

// newBrowser is a tab that shares no cookies with any other.
func newBrowser(t *testing.T) *tab {
	t.Helper()
	return newTab(t, chromium, chromedp.WithNewBrowserContext())
}

// newBrowserWithoutCookies takes a process of its own, as only a profile can block them.
func newBrowserWithoutCookies(t *testing.T) *tab {
	t.Helper()
	profile := t.TempDir()
	check(t, os.Mkdir(filepath.Join(profile, "Default"), 0o700))
	check(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), []byte(`{"profile": {"default_content_setting_values": {"cookies": 2}}}`), 0o600))
	ctx, stop, err := startChromium(chromedp.UserDataDir(profile))
	check(t, err)
	t.Cleanup(stop)
	return newTab(t, ctx)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
