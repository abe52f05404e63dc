package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// navigateBy runs a script that leads to another page, or to the same one anew, and waits until that has loaded.
// A browser's error page has no heading of ours, so the test's next step fails on one.
func (b *tab) navigateBy(script string) *tab {
	b.T.Helper()
	run(b, chromedp.Evaluate[bool](`window.old = true; setTimeout(() => {`+script+`}); true`))
	harness.Eventually(b.T, "the next page has loaded", func() bool {
		// It fails while one page gives way to the next.
		loaded, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[bool](`!window.old && document.readyState == "complete"`))
		return loaded
	})
	return b
}

func (b *tab) back() *tab {
	b.T.Helper()
	return b.navigateBy("history.back()")
}

// reload wants the browser to send no form again.
func (b *tab) reload() *tab {
	b.T.Helper()
	before := b.FormCount()
	b.navigateBy("location.reload()")
	expect.Equal(b.T, "forms that a reload sent", b.FormCount()-before, 0)
	return b
}

// doublePress sends the form twice: once as a press whose answer the browser threw away, and then for good.
// Two real clicks do that only if the server is slow.
func (b *tab) doublePress(button chromedp.CSS) *tab {
	b.T.Helper()
	form := await[[]string](b, fmt.Sprintf(`const { form } = document.querySelector(%q)
		return [form.getAttribute("action"), new URLSearchParams(new FormData(form)).toString()]`, button))
	page, err := url.Parse(b.url())
	expect.NoError(b.T, err)
	first, err := http.NewRequestWithContext(b.T.Context(), http.MethodPost, "http://"+page.Host+form[0], strings.NewReader(form[1]))
	expect.NoError(b.T, err)
	first.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Mode": {"navigate"}}
	for _, cookie := range run(b, cookies) {
		first.AddCookie(&http.Cookie{Name: cookie.Name, Value: cookie.Value})
	}
	answer, err := http.DefaultTransport.RoundTrip(first)
	expect.NoError(b.T, err)
	expect.NoError(b.T, answer.Body.Close())
	expect.Equal(b.T, "the answer to the first press", answer.StatusCode, http.StatusSeeOther)
	return b.press(button)
}

// cookies are those of the tab's page, which its scripts cannot read.
var cookies chromedp.Action[[]*network.Cookie] = func(ctx context.Context, in *chromedp.Target) ([]*network.Cookie, error) {
	found, err := cdp.Call(ctx, in, network.GetCookies, network.GetCookiesParams{})
	return found.Cookies, err
}

func (b *tab) valueOf(field chromedp.CSS) string {
	b.T.Helper()
	return await[string](b, fmt.Sprintf(`return document.querySelector(%q).value`, field))
}

const roomy = "[limits]\nip_per_minute = 0\n"

func TestBackReloadAndADoublePressRepeatNothingInASignup(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy))
	b := newBrowser(t).open(r.URL).reload().fillInSignup("ana@").shows(signupForm, "not an email address")
	b.reload().shows(signupForm, "not an email address")
	expect.Equal(t, "the address after a reload", b.valueOf("#email"), "ana@")
	b.Do(chromedp.SetValue(chromedp.ID("email"), ana))
	b.doublePress(mainButton).shows(checkInbox, ana)
	mail := r.SMTP.Wait(t, ana)

	r.Clock.Advance(2 * time.Minute) // past the cooldown, so that a repeat would end the link
	b.reload().shows(checkInbox, ana).back().shows(signupForm).navigateBy("history.forward()").shows(checkInbox, ana)
	b.open(mail.Link).reload().shows(oneStep).doublePress(mainButton).shows(subscribed)
	b.reload().shows(subscribed, "The Weekly")
	b.open(r.URL).back().shows(subscribed)
	r.ExpectMails(t, 1)
	wantConsents(t, r, ana, 1)
	expect.Equal(t, "URLs with the address", b.RequestsTo("ana@")+b.RequestsTo("ana%40"), 0)
}

func TestAnOldUnsubscribeTabDoesNothingToAReaderWhoHasRejoined(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy))
	old := newBrowser(t).open(r.SignUp(t, ana).Link).press(mainButton)
	link := r.Subscriber(t, ana)["subscriptions"].([]any)[0].(harness.Object)["unsubscribe_url"].(string)
	const left = "You’re unsubscribed from The Weekly"
	old.open(link + ".").doublePress(mainButton).shows(left).reload().shows(left)
	old.open(r.URL).back().shows(left)

	// The signup's cooldown still runs.
	b := old.anotherTab().open(link).askToJoin().shows("We’ve only just emailed you", "no new one was sent", "You can ask again in")
	r.ExpectMails(t, 1)
	r.Clock.Advance(time.Minute)
	b.reload().askToJoin().shows(checkInbox)
	mail := r.SMTP.Wait(t, ana)
	r.Clock.Advance(time.Minute)
	b.reload().shows(checkInbox).open(mail.Link).press(mainButton).shows(subscribed)

	old.reload().shows("Unsubscribe from The Weekly?")
	expect.Equal(t, "confirmed subscriptions", r.Count(t, "subscriptions WHERE status = 'confirmed'"), 1)
	expect.Equal(t, "lines in the ledger", r.Count(t, "consent_events"), 3)
}

func (b *tab) askToJoin() *tab {
	b.T.Helper()
	b.Do(chromedp.Click(chromedp.CSS("summary")), chromedp.Click(chromedp.CSS(".join label")))
	return b.press(".join button")
}

func TestARenewalSaysWhenNoMailWent(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy+"mailbox_per_day = 2"))
	old := r.SignUp(t, ana)
	r.Clock.Advance(time.Hour)
	b := newBrowser(t).open(old.Link).reload().doublePress(mainButton).shows("No email was sent", "You can ask again in 23 hours.")
	b.reload().shows("No email was sent", ana).press("a.button").shows("This link has expired")
	r.ExpectMails(t, 2)
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed)
}

func TestBackFromTheNextPageAndAReloadCostNoTryOfACode(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy+"[verification]\nmode = \"link_and_code\""))
	r.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated)
	mail := r.SMTP.Wait(t, ana)
	b := newBrowser(t).open(mail.Link).enterCode(harness.WrongCode(mail.Code)).shows(oneStep, "That code didn’t work")
	b.reload().shows(oneStep, "That code didn’t work").open(r.URL).back().shows(oneStep)
	expect.Equal(t, "attempts with one wrong try", r.Count(t, "attempts WHERE code_tries = 1"), 1)
	b.Do(chromedp.SendKeys(chromedp.ID("code"), mail.Code))
	b.doublePress(mainButton).shows(verified).reload().shows(verified)
}
