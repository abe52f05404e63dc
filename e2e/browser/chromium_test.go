// Package browser tests the public pages in Chromium, for what only a browser
// decides: which cookies travel, what the content policy allows, and what is on screen.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// shared is the one Chromium that the tests share.
var shared context.Context

// noPageCache makes Back load its page anew, as a phone short of memory does. Only then can it meet an error.
var noPageCache = chromedp.Flag("disable-back-forward-cache", true)

func TestMain(m *testing.M) {
	ctx, stop, err := chromium.Start(noPageCache)
	if err != nil {
		fmt.Fprintln(os.Stderr, "starting Chromium:", err)
		os.Exit(1)
	}
	defer stop()
	shared = ctx
	m.Run()
}

// newBrowser is a tab that shares no cookies with any other.
func newBrowser(t *testing.T) *tab {
	t.Helper()
	return newTab(t, shared, chromedp.WithNewBrowserContext())
}

// newBrowserWithoutCookies takes a process of its own, as only a profile can block them.
func newBrowserWithoutCookies(t *testing.T) *tab {
	t.Helper()
	profile := t.TempDir()
	expect.NoError(t, os.Mkdir(filepath.Join(profile, "Default"), 0o700))
	expect.NoError(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), []byte(`{"profile": {"default_content_setting_values": {"cookies": 2}}}`), 0o600))
	return newTab(t, chromium.Launch(t, noPageCache, chromium.WithProfiles(), chromedp.UserDataDir(profile)))
}
