package browser

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// pressTwice clicks again before the first request can have been answered.
func (b *tab) pressTwice(button string) *tab {
	b.T.Helper()
	await[bool](b, `const button = document.querySelector("`+button+`"); button.click(); button.click(); return true`)
	return b
}

func TestTheEmbedShowsTheAddressAndTakesACorrectionAResendAndTheCode(t *testing.T) {
	t.Parallel()
	const typo, meant = "ana@gmial.com", "ana@gmail.com"
	r, b := embed(t, allowSite+roomy+"cooldown = \"2s\"\n"+weekly+offers, "")
	b.Do(chromedp.SendKeys(chromedp.CSS("[name=email]"), "ana@example.org"+kb.Enter))
	b.comesToSay("Choose at least one list.")
	await[bool](b, `await import("`+r.URL+`/assets/hint.js"); document.forms[0].reset(); return true`)
	b.Do(chromedp.Click(chromedp.CSS("[type=checkbox]")), chromedp.SendKeys(chromedp.CSS("[name=email]"), typo+kb.Enter))
	b.comesToSay("Did you mean gmail.com?")
	expect.Equal(t, "signups sent", b.RequestsTo(subscribePath), 0)
	b.Do(chromedp.KeyEvent(kb.Enter))
	b.comesToSay(typo).comesToSay("Did you mean gmail.com?").Do(chromedp.Click(chromedp.CSS(".assent-inbox p a")))

	expect.Equal(t, "the address to correct", b.valueOf("[name=email]"), typo)
	b.Do(chromedp.SetValue(chromedp.CSS("[name=email]"), meant))
	b.pressTwice("button").comesToSay("Open Gmail")
	first := r.SMTP.Wait(t, meant)
	r.Drain(t)
	r.Clock.Advance(time.Minute)
	harness.Eventually(t, "the resend button works", func() bool { return await[bool](b, `return !document.querySelector(":disabled")`) })
	b.pressTwice(".assent-quiet")
	code := r.SMTP.Wait(t, meant).Code
	expect.Equal(t, "signups and resends sent", []int{b.RequestsTo(subscribePath), b.RequestsTo("/resend")}, []int{2, 1})

	b.Do(chromedp.SendKeys(chromedp.CSS("[name=code]"), first.Code+kb.Enter))
	b.comesToSay("That didn’t work").Do(chromedp.SetValue(chromedp.CSS("[name=code]"), code[:3]+" "+code[3:]), chromedp.KeyEvent(kb.Enter))
	b.arrivesAt(subscribed, "The Weekly")
	wantConsents(t, r, meant, 1)
}

func TestTheEmbedsButtonSurvivesACSSResetAndYieldsToTheSitesOwnRules(t *testing.T) {
	t.Parallel()
	const reset = "*{border:0 solid} button,input{padding:0;color:inherit} button,[type=submit]{background-color:transparent}"
	var r *harness.Replica
	sheets := map[string]string{"/reset": reset, "/own": "button{background:red}", "/both": reset + " .assent-form button{background:red}"}
	ready := make(chan struct{})
	site := serve(t, func(path string) string {
		<-ready
		return "<style>" + sheets[path] + `</style><body><script src="` + r.URL + `/embed.js" async></script>`
	})
	r = harness.Start(t, harness.SQLite, harness.Local("color = \"#101060\"\nallowed_origins = [\""+site+"\"]"))
	close(ready)
	b := newBrowser(t)
	for path, want := range map[string]string{"/reset": "rgb(16, 16, 96)", "/own": "rgb(255, 0, 0)", "/both": "rgb(255, 0, 0)"} {
		b.open(site + path).comesToSay("Subscribe")
		expect.Equal(t, "the button at "+path, await[string](b, `return getComputedStyle(document.querySelector("button")).backgroundColor`), want)
	}
}
