package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheLinkConfirmsInABrowserThatDidNotSignUp(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	newBrowser(t).open(r.URL).fillInSignup(ana).shows(checkInbox)
	newBrowser(t).open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

func (b *tab) offersTheCodeWithoutBlamingTheLink() *tab {
	b.T.Helper()
	text := strings.ToLower(b.shows(enterCode, "open the link from the email again").Text())
	if strings.Contains(text, "invalid") || strings.Contains(text, "expired") {
		b.T.Errorf("the page speaks ill of a good link:\n%s", text)
	}
	return b
}

func TestAPageMovedToAnotherBrowserTakesTheCodeOrTheLinkAgain(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	anas, bens := r.SignUp(t, ana), r.SignUp(t, ben)
	webView, other := newBrowser(t), newBrowser(t)

	other.open(webView.open(anas.Link).shows(oneStep).url()).offersTheCodeWithoutBlamingTheLink()
	other.fillInCode(ana, anas.Code).shows(subscribed)
	wantConsents(t, r, ana, 1)

	other.open(webView.open(bens.Link).shows(oneStep).url()).offersTheCodeWithoutBlamingTheLink()
	other.open(bens.Link).press(mainButton).shows(subscribed)
	wantConsents(t, r, ben, 1)
}

func TestTheCodeConfirmsWithCookiesBlocked(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	mail := r.SignUp(t, ana)
	b := newBrowserWithoutCookies(t).open(mail.Link).offersTheCodeWithoutBlamingTheLink()
	b.fillInCode(ana, " "+mail.Code+" ").shows(subscribed) // as it is pasted
	wantConsents(t, r, ana, 1)
}

func TestAPressAfterTenMinutesAsksForTheCode(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	mail := r.SignUp(t, ana)
	b := newBrowser(t).open(mail.Link).shows(oneStep)
	r.Clock.Advance(10 * time.Minute)
	b.press(mainButton).offersTheCodeWithoutBlamingTheLink().reload().shows(enterCode, "open for more than ten minutes")
	wantConsents(t, r, ana, 0)
	b.fillInCode(ana, mail.Code).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

// A pasted link would not show a cookie that is withheld after a click on another site.
func TestAClickInWebmailReachesTheButtonAndConfirms(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	webmail := otherSite(t, fmt.Sprintf(`<a href="%s">Confirm</a>`, r.SignUp(t, ana).Link))
	newBrowser(t).open(webmail).press("a").shows(oneStep, ana).press(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

// A Cross-Origin-Opener-Policy would turn this page into a network error.
func TestALinkOpensFromAWebmailsSandboxedFrame(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(otherSite(t, fmt.Sprintf(
		`<iframe sandbox="allow-popups allow-forms allow-same-origin" srcdoc="<a href='%s' target=_blank>Confirm</a>"></iframe>`, r.SignUp(t, ana).Link)))
	frame := run(b, chromedp.Nodes(chromedp.CSS("iframe")))[0]
	b.popUp(chromedp.Click(chromedp.CSS("a"), chromedp.FromNode(frame))).shows(oneStep, ana)
}

func TestTwoTabsEachConfirmWhatTheyShow(t *testing.T) {
	t.Parallel()
	for _, order := range [][2]string{{ana, ben}, {ben, ana}} {
		t.Run(order[0]+" first", func(t *testing.T) {
			r := harness.Start(t, harness.SQLite, harness.Local(""))
			tabs := map[string]*tab{ana: newBrowser(t)}
			tabs[ben] = tabs[ana].anotherTab()
			for _, email := range []string{ana, ben} {
				tabs[email].open(r.SignUp(t, email).Link).shows(oneStep, email)
			}
			for pressed, email := range order {
				tabs[email].press(mainButton).shows(subscribed)
				wantConsents(t, r, order[0], 1)
				wantConsents(t, r, order[1], pressed)
			}
		})
	}
}

// firstForm waits, since the browser reports what it sent apart from the page's loading.
func (b *tab) firstForm() network.Headers {
	b.T.Helper()
	harness.Eventually(b.T, "the browser reports the form", func() bool { return len(b.FormsSent()) > 0 })
	return b.FormsSent()[0]
}

func TestTheButtonConfirmsThoughItsOriginIsNull(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(r.SignUp(t, ana).Link).press(mainButton).shows(subscribed)
	if sent := b.firstForm(); sent["Origin"] != "null" || sent["Sec-Fetch-Site"] != "same-origin" || sent["Referer"] != nil {
		t.Errorf("the form went with %v, want Origin: null, from the same origin and with no referrer", sent)
	}
	wantConsents(t, r, ana, 1)
}

// A neighbour's form comes with the cookie, so there SameSite is no defence.
func TestACopyOfTheFormOnAnotherOriginConfirmsNothing(t *testing.T) {
	t.Parallel()
	for relation, host := range map[string]func(*testing.T, string) string{"cross-site": otherSite, "same-site": neighbour} {
		t.Run(relation, func(t *testing.T) {
			r := harness.Start(t, harness.SQLite, harness.Local(""))
			own := newBrowser(t).open(r.SignUp(t, ana).Link)
			form := strings.Replace(run(own, chromedp.OuterHTML(chromedp.CSS("form"))), `action="`, `action="`+r.URL, 1)

			foreign := own.anotherTab().open(host(t, form))
			foreign.ExpectRefusalAt(r.URL + "/api/newsletter/confirm")
			foreign.press(mainButton).shows("That did not work", "another site")
			if sent := foreign.firstForm(); sent["Sec-Fetch-Site"] != relation || (sent["Cookie"] != nil) != (relation == "same-site") {
				t.Errorf("the form went with %v", sent)
			}
			wantConsents(t, r, ana, 0)

			own.press(mainButton).shows(subscribed)
			wantConsents(t, r, ana, 1)
		})
	}
}
