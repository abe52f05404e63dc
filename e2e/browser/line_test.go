package browser

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/challenge/challengetest"
)

var fullFlood = flag.Bool("full", false, "flood a server that has the default allowance")

const (
	inLine = "You’re in line"
	// oneAtOnce has room for one mail at once, one turn for work and one for the button.
	oneAtOnce = "[limits]\nsurge_per_hour = 1\n"
)

// slowAsAPhone makes a challenge take two seconds on average. Chromium's own
// throttle slows only the page's thread, and WebCrypto runs on others.
func (b *tab) slowAsAPhone() *tab {
	b.T.Helper()
	if *fullFlood { // The throttle works by keeping a core busy, which the other tests need.
		b.Do(chromium.Command(emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: 4}))
	}
	b.Do(chromium.Command(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `{
			const derive = crypto.subtle.deriveBits.bind(crypto.subtle)
			let free = 0
			crypto.subtle.deriveBits = async (...parameters) => {
				const done = free = Math.max(free, performance.now()) + 2000 / 1500
				const key = await derive(...parameters)
				await new Promise(resume => setTimeout(resume, done - performance.now()))
				return key
			}
		}`}))
	return b
}

// flood signs up new victims from new networks until the test ends. One bot solves each
// challenge, and one asks to be held instead. It returns once solved signups are held too.
func flood(t *testing.T, r *harness.Replica) {
	t.Helper()
	solving := func(n int) (held bool) {
		signup, from := harness.Object{"email": fmt.Sprintf("victim%d@gmail.com", n), "consent": true}, fmt.Sprintf("2001:db8:%x::1", n)
		reply := r.Post(t, subscribePath, signup, "X-Forwarded-For", from)
		if reply.Status == http.StatusPreconditionRequired {
			signup["solution"] = challengetest.Solve(t, reply.JSON(t)["challenge"])
			reply = r.Post(t, subscribePath, signup, "X-Forwarded-For", from)
		}
		return strings.Contains(reply.Body, `"ticket"`)
	}
	waiting := func(n int) bool {
		r.PostForm(t, subscribePath, url.Values{"email": {fmt.Sprintf("other%d@gmail.com", n)}, "consent": {"1"}, "waits": {"1"}},
			"X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", 0x8000+n))
		return true
	}
	sent := 0
	for held := false; !held; sent++ {
		held = solving(sent)
	}

	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	var bots sync.WaitGroup
	t.Cleanup(func() {
		stop()
		bots.Wait()
	})
	for pause, bot := range map[time.Duration]func(int) bool{time.Second: solving, 60 * time.Millisecond: waiting} {
		bots.Go(func() {
			for n, ticks := sent, time.Tick(pause); ctx.Err() == nil; n++ {
				bot(n)
				<-ticks
			}
		})
	}
}

func TestAReaderOnAPhoneWaitsInLineDuringAFlood(t *testing.T) {
	t.Parallel()
	config, atOnce := "[limits]\nsurge_per_hour = 6\n", 3
	if *fullFlood {
		config, atOnce = "", 150
	}
	r := harness.Start(t, harness.SQLite, harness.Local("trusted_proxies = [\"127.0.0.1\"]\n"+config))
	flood(t, r)

	b := newBrowser(t).slowAsAPhone().open(r.URL)
	began := time.Now()
	b.fillInSignup(ana).arrivesAt(checkInbox, ana, "should arrive soon")
	mail := r.SMTP.Wait(t, ana)
	t.Logf("The reader had their mail %v after opening the form. %d victims were mailed, and %d mails are held.",
		time.Since(began).Round(100*time.Millisecond), r.SMTP.Count()-1, r.Count(t, "jobs WHERE state IN ('held', 'unsolved')"))
	if asked := b.RequestsTo("/api/newsletter/turn"); asked < 2 || r.SMTP.Count() > atOnce+2 {
		t.Errorf("the reader asked for their turn %d times, and %d mails went", asked, r.SMTP.Count())
	}
	b.open(mail.Link).press(mainButton).shows(subscribed)
}

// takeTheTurn leaves the line of oneAtOnce without room until ben confirms. The challenge must be off.
func takeTheTurn(t *testing.T, r *harness.Replica) (giveBack func()) {
	t.Helper()
	r.SignUp(t, "first@example.org")
	r.Post(t, "/api/newsletter/turn", harness.Object{"ticket": r.Subscribe(t, ben).JSON(t)["ticket"]}).Expect(t, http.StatusOK)
	code := r.SMTP.Wait(t, ben).Code
	return func() { r.EnterCode(t, "newsletter", ben, code) }
}

func TestAPlainFormWaitsThroughAReloadAndThenGoesToThePendingURL(t *testing.T) {
	t.Parallel()
	pending := otherSite(t, "") + "/almost"
	r := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce+"challenge = \"off\"\n"+weekly+fmt.Sprintf("pending_url = %q\n", pending)))
	giveBack := takeTheTurn(t, r)
	form := otherSite(t, plainForm(r))
	b := newBrowser(t).open(form).fillInSignup(ana).shows(inLine, "Keep this page open")
	expect.NoText(t, b.Text(), "Press the button")

	giveBack()
	await[bool](b, `setTimeout(() => location.reload()); return true`)
	b.arrivesAt("/almost")
	r.SMTP.Wait(t, ana)
	await[bool](b, `setTimeout(() => history.back()); return true`)
	b.arrivesAt("/")
}

func TestWithoutJavaScriptAButtonAsksForTheTurn(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce))
	r.SignUp(t, ben)
	b := newBrowser(t).withoutJavaScript().open(otherSite(t, plainForm(r)))
	b.ExpectRefusalAt(r.URL + subscribePath)
	text := b.fillInSignup(ana).press(mainButton).shows(inLine, "Press the button").Text()
	expect.NoText(t, text, "Keep this page open")
	b.press(mainButton).shows(checkInbox, ana)
	r.SMTP.Wait(t, ana)
}

func TestTheEmbedWaitsInLineBeforeItGoesToThePendingURL(t *testing.T) {
	t.Parallel()
	r, b := embed(t, allowSite+oneAtOnce+"challenge = \"off\"\n"+weekly+fmt.Sprintf("pending_url = %q\n", otherSite(t, "")+"/almost"), `data-locale="de"`)
	giveBack := takeTheTurn(t, r)
	b.comesToSay("Send me The Weekly by email.").fillInEmbed("#place0", ana).comesToSay("Sie sind in der Warteschlange")
	giveBack()
	b.arrivesAt("/almost")
	r.SMTP.Wait(t, ana)
}

func TestBackFromAfterTheChallengePageLeadsToTheForm(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(always))
	b := newBrowser(t).open(otherSite(t, plainForm(r)))
	b.ExpectRefusalAt(r.URL + subscribePath)
	b.fillInSignup(ana).arrivesAt(checkInbox)
	await[bool](b, `setTimeout(() => history.back()); return true`)
	harness.Eventually(t, "the page has a form again", func() bool {
		// It fails while one page gives way to the next.
		found, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[bool](`document.querySelector("input[name=consent]") != null`))
		return found
	})
	expect.Equal(t, "signups", r.Count(t, "attempts"), 1)
}

// fetchExample is the page of docs/forms.md.
func fetchExample(t *testing.T) string {
	t.Helper()
	manual, err := os.ReadFile("../../docs/forms.md")
	expect.NoError(t, err)
	_, example, _ := strings.Cut(string(manual), "site/fetch.html")
	_, example, _ = strings.Cut(example, "```html\n")
	example, _, _ = strings.Cut(example, "```")
	return example
}

// signUpInAFlood sends the form of a page like the fetch example, when there is no room for its mail.
func signUpInAFlood(t *testing.T, example string) (*harness.Replica, *tab) {
	t.Helper()
	var r *harness.Replica
	ready := make(chan struct{})
	site := serve(t, func(string) string {
		<-ready
		return strings.NewReplacer("http://127.0.0.1:8080", r.URL, "2026-09", "1", "<!doctype html>", "").Replace(example)
	})
	r = harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("allowed_origins = [%q]\n", site)+oneAtOnce+weekly))
	close(ready)
	r.SignUp(t, ben)
	b := newBrowser(t)
	b.ExpectRefusalAt(r.URL + subscribePath)
	return r, b.open(site).fillInEmbed("form", ana)
}

func TestTheManualsFetchExampleWaitsInLine(t *testing.T) {
	t.Parallel()
	r, b := signUpInAFlood(t, fetchExample(t))
	b.comesToSay("is on its way")
	r.SMTP.Wait(t, ana)
}

func TestTheSolverWaitsInLineForAScriptThatIgnoresTheTicket(t *testing.T) {
	t.Parallel()
	r, b := signUpInAFlood(t, strings.Replace(fetchExample(t), "if (reply.ticket)", "if (false)", 1))
	b.comesToSay("Keep this page open for a few minutes")
	r.SMTP.Wait(t, ana)
}
