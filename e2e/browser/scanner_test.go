package browser

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
)

// leaveOpen lets the page's timers and refreshes run for so long, at once.
func (b *tab) leaveOpen(d time.Duration) *tab {
	b.T.Helper()
	run(b, chromedp.WaitEvent(emulation.VirtualTimeBudgetExpired, nil, chromium.Command(emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{
		Policy: emulation.VirtualTimePolicyPauseIfNetworkFetchesPending, Budget: new(float64(d.Milliseconds())),
	})))
	return b
}

func TestAPageLeftOpenWithScriptsOnConfirmsNothing(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	mail := r.SignUp(t, ana)

	scanner := newBrowser(t).open(mail.Link).open(mail.Link).leaveOpen(5 * time.Minute).shows(oneStep)
	if moving := run(scanner, chromedp.Evaluate[int](`document.querySelectorAll("script, meta[http-equiv]").length`)); moving > 0 || len(scanner.FormsSent()) > 0 {
		t.Errorf("the page has %d scripts or refreshes, and sent %d forms", moving, len(scanner.FormsSent()))
	}
	wantConsents(t, r, ana, 0)
	if r.Drain(t); r.SMTP.Count() != 1 {
		t.Errorf("%d mails, want only the first", r.SMTP.Count())
	}

	newBrowser(t).open(mail.Link).press(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

func TestAfterAScannerPressedTheButtonTheReaderSeesSuccess(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	mail := r.SignUp(t, ana)
	reader := newBrowser(t).open(mail.Link).shows(oneStep)
	newBrowser(t).open(mail.Link).press(mainButton)

	reader.press(mainButton).shows(subscribed)
	reader.open(mail.Link).shows(subscribed)
	wantConsents(t, r, ana, 1)
}
