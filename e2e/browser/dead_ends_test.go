package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	signupForm   = "Subscribe to The Weekly"
	resendButton = chromedp.CSS("#resend button")
)

// enterCode uses the page's first form, which knows the address.
func (b *tab) enterCode(code string) *tab {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.ID("code"), code))
	return b.press(mainButton)
}

func TestAMistypedAddressIsShownAndCanBeCorrected(t *testing.T) {
	t.Parallel()
	const typo, meant = "Ana@gmial.com", "Ana@gmail.com"
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(r.URL)
	b.Do(chromedp.Click(chromedp.CSS(".choice label")), chromedp.SendKeys(chromedp.ID("email"), typo+kb.Enter))
	b.comesToSay("Did you mean gmail.com?").shows(signupForm)
	b.leave(chromedp.KeyEvent(kb.Enter))
	b.shows(checkInbox, typo, "Did you mean gmail.com?").press(".entered a").shows(signupForm)
	expect.Equal(t, "the address to correct", b.valueOf("#email"), typo)

	b.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#email").value = ""`))
	b.fillInSignup(meant).shows(checkInbox, meant, "Open Gmail", "You can ask again in")
	harness.Eventually(t, "the resend button waits", func() bool { return await[bool](b, `return document.querySelector("#resend button").disabled`) })
	code := r.SMTP.Wait(t, meant).Code
	b.enterCode(code[:3]+" "+code[3:]).shows(subscribed, "The Weekly")
}

func TestWithoutJavaScriptAResendSaysHowLongToWait(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy+`cooldown = "10m"`))
	b := newBrowser(t).withoutJavaScript().open(r.URL).fillInSignup(ana).shows(checkInbox, "You can ask again in 10 minutes.")
	r.SMTP.Wait(t, ana)
	r.Drain(t)
	r.Clock.Advance(5 * time.Minute)
	b.press(resendButton).shows(checkInbox, "so none was sent", "You can ask again in 5 minutes.")
	r.ExpectMails(t, 1)

	r.Clock.Advance(5 * time.Minute)
	b.doublePress(resendButton).shows(checkInbox, "a new email should arrive")
	r.ExpectMails(t, 2)
	b.enterCode(r.SMTP.Wait(t, ana).Code).shows(subscribed)
}

func TestWithCookiesBlockedEveryPageHasAWayOn(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy))
	b := newBrowserWithoutCookies(t)
	b.ExpectRefusalAt(r.URL + "/newsletter/")
	b.open(r.URL).fillInSignup("ana@").shows(signupForm, "not an email address")
	b.Do(chromedp.SendKeys(chromedp.ID("email"), kb.End+"example.org"))
	b.press(mainButton).reload().shows(checkInbox, "mistyped your address").press(".more a").shows(signupForm)
	mail := r.SMTP.Wait(t, ana)
	r.Drain(t)

	b.back().press("a.button").fillInCode(ana, harness.WrongCode(mail.Code)).shows(enterCode, "That didn’t work")
	b.navigateBy("location.reload()")
	expect.Equal(t, "attempts with one wrong try", r.Count(t, "attempts WHERE code_tries = 1"), 1)
	r.Clock.Advance(time.Hour)
	b.press(resendButton).shows(checkInbox).press("a.button")
	b.fillInCode(ana, r.SMTP.Wait(t, ana).Code).shows(subscribed, "The Weekly").reload().shows(subscribed)
}

func TestTheCodePageKeepsTheAddressAndOffersANewMail(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(roomy+weekly+offers))
	mail := r.SignUp(t, ana, "weekly")
	r.Clock.Advance(time.Hour)
	b := newBrowser(t).open(r.URL+"/newsletter/code").fillInCode(ana, mail.Code).shows(enterCode, "stops working after a while")
	expect.Equal(t, "the address", b.reload().valueOf("#email"), ana)
	b.press(resendButton).shows(checkInbox, ana).back().shows(enterCode)
	b.Do(chromedp.SendKeys(chromedp.ID("code"), r.SMTP.Wait(t, ana).Code))
	b.doublePress(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

// redirectingTo is a site that sends every request on to another origin, as an apex domain does to www.
func redirectingTo(t *testing.T, origin string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, origin+r.URL.Path, http.StatusFound)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheSitesOwnPagesMayRedirectOnToAnotherOrigin(t *testing.T) {
	t.Parallel()
	apex := redirectingTo(t, otherSite(t, ""))
	r := harness.Start(t, harness.SQLite, harness.Local(weekly+fmt.Sprintf("pending_url = %q\nconfirmed_url = %q", apex+"/pending", apex+"/thanks")))
	b := newBrowser(t).open(r.URL).fillInSignup(ana).shows("/pending")
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows("/thanks")

	r = harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("allowed_origins = [%q]", apex)))
	r.Call(t, "/v1/email-verifications", harness.Object{"user_id": "42", "email": ana, "return_url": apex + "/login"},
		"Idempotency-Key", "key").Expect(t, http.StatusCreated)
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows("/login")
}

func TestNoListIsLeftPendingUnseen(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(weekly+offers))
	r.SignUp(t, ana, "weekly", "offers")
	r.SignUp(t, ben, "weekly", "offers")
	r.Clock.Advance(time.Minute)
	b := newBrowser(t).open(r.SignUp(t, ana, "weekly").Link).press(mainButton).shows(subscribed, "The Weekly", "Offers")
	wantConsents(t, r, ana, 2)

	r.Clock.Advance(time.Hour) // the first link has expired, so its lists are not carried over
	b.open(r.SignUp(t, ben, "weekly").Link).press(mainButton).shows(subscribed, "Not confirmed yet", "Offers")
	wantConsents(t, r, ben, 1)
	b.press(".more a").shows("Subscribe to Offers")
}

func TestOnlyOneWhoConfirmedIsToldSo(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(r.URL + "/newsletter/confirmed?list=weekly").shows("This link didn’t work")
	mail := r.SignUp(t, ana)
	b.open(strings.Replace(b.open(mail.Link).url(), "/confirm?", "/confirmed?", 1)).shows("This link didn’t work")
	b.open(mail.Link).press(mainButton).shows(subscribed)
	r.Leave(t, ana, "weekly")
	b.reload().shows("This link was cancelled", "You unsubscribed")
}

func TestAnOlderVerificationLinkSaysThatTheUserHasVerified(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	verify := func(key, email string) string {
		r.Verify(t, "42", key, email).Expect(t, http.StatusCreated)
		return r.SMTP.Wait(t, email).Link
	}
	toAnother, older, newer := verify("1", ben), verify("2", ana), verify("3", ana)
	b := newBrowser(t).open(older).shows("This link was replaced")
	b.open(newer).press(mainButton).shows(verified)
	b.open(older).shows("You’ve already confirmed").open(toAnother).shows("This link was cancelled")
}

func TestAFormOnALatin1PageIsToldWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	form := strings.Replace(plainForm(r), `method="post"`, `method="post" accept-charset="ISO-8859-1"`, 1)
	b := newBrowser(t).open(otherSite(t, strings.Replace(form, "Zoë &quot;Z&quot;", "Jürgen", 1)))
	b.fillInSignup(ana).shows(signupForm, "old text encoding").reload()
	b.Do(chromedp.Click(chromedp.CSS(".choice label")))
	b.press(mainButton).shows(checkInbox).enterCode(r.SMTP.Wait(t, ana).Code).shows(subscribed)
	expect.Equal(t, "readers with the name", r.Count(t, `subscribers WHERE first_name = 'Jürgen'`), 1)
}
