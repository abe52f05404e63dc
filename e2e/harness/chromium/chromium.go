// Package chromium starts a browser that reaches nothing but loopback.
package chromium

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// PlainHost leads to loopback too, but a browser does not count its pages as secure.
const PlainHost = "plain.example"

// Step is an action with no result.
type Step = chromedp.Action[chromedp.Void]

// WithProfiles picks the whole browser in place of the headless shell, which reads no profile.
func WithProfiles() chromedp.ExecAllocatorOption {
	return chromedp.ExecPath(os.Getenv("ASSENT_TEST_CHROMIUM"))
}

// Start leaves the sandbox on, unless chromedp finds that it runs as root.
func Start(options ...chromedp.ExecAllocatorOption) (ctx context.Context, stop func(), err error) {
	program := os.Getenv("ASSENT_TEST_HEADLESS_SHELL")
	if program == "" {
		return nil, nil, errors.New("ASSENT_TEST_HEADLESS_SHELL is not set: run this test with scripts/test, which takes go test's arguments")
	}
	options = slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+PlainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		// The inbox's frame stays in its page's process, so that its errors reach the page's log. The rest saves time.
		chromedp.Flag("disable-features", "IsolateSandboxedIframes,Translate,RenderDocument,SpareRendererForSitePerProcess"),
	}, options)
	ctx, cancel := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(options...))
	if err := chromedp.Do(ctx); err != nil {
		cancel()
		return nil, nil, err
	}
	return ctx, func() {
		_ = chromedp.Cancel(ctx) // it waits for the child processes, which would go on writing to the profile
		cancel()
	}, nil
}

// Run does an action in a tab. Its time limit only ends a test that has failed.
func Run[T any](t testing.TB, tab context.Context, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(tab, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	expect.NoError(t, err)
	return result
}

// Command is a step of the DevTools protocol that chromedp has no action for.
func Command[Params, Result any](name cdp.Command[Params, Result], params Params) Step {
	return chromedp.Func(func(ctx context.Context, in *chromedp.Target) error {
		_, err := cdp.Call(ctx, in, name, params)
		return err
	})
}

// Leave takes steps that lead to another page, and waits until it has loaded.
func Leave(steps ...Step) Step {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, steps...)
		return err
	})
}
