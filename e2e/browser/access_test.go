package browser

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assent-mail/assent/e2e/harness"
)

// buttonsOnScreen says of each button whether all of it is in view and a touch would reach it.
const buttonsOnScreen = `[...document.querySelectorAll("button, .button, [type=submit]")].map(button => {
	const box = button.getBoundingClientRect()
	return box.left >= 0 && box.top >= 0 && box.right <= 360 && box.bottom <= 640 &&
		button.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2))
})`

var soundsDone = regexp.MustCompile(`(?i)thank|success|confirmed|subscribed|welcome`)

func TestTheConfirmPageHasOneButtonInViewOnASmallPhone(t *testing.T) {
	t.Parallel()
	config, lists := weekly, []string{"a", "b", "c", "d"}
	for _, key := range lists {
		config += strings.NewReplacer("weekly", key, "by email.", strings.Repeat("and offers from its partners ", 8)).Replace(weekly)
	}
	r := harness.Start(t, harness.SQLite, harness.Local(config))
	b := newBrowser(t)
	b.Do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile))

	for email, lists := range map[string][]string{ana: {"weekly"}, strings.Repeat("long", 16) + "@example.org": lists} {
		b.open(r.SignUp(t, email, lists...).Link).shows(oneStep)
		if got := fmt.Sprint(run(b, chromedp.Evaluate[[]bool](buttonsOnScreen))); got != "[true]" {
			t.Errorf("with %d lists, the buttons in view are %s, want one that is", len(lists), got)
		}
		if width := run(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)); width > 360 {
			t.Errorf("with %d lists, the page is %d wide", len(lists), width)
		}
		if title := run(b, chromedp.Title()); !strings.HasPrefix(title, oneStep) || soundsDone.MatchString(b.Text()) {
			t.Errorf("the page may be taken for the end: %s\n%s", title, b.Text())
		}
	}
}

func TestTheWholeSignupWorksWithJavaScriptOff(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).withoutJavaScript()
	b.open(neighbour(t, `<script>document.querySelector("h1").innerText = "scripts ran"</script>`)).shows("/")

	b.open(r.URL).fillInSignup(ana).shows(checkInbox)
	b.open(r.SMTP.Wait(t, ana).Link).shows(oneStep).press(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}

// tabTo presses Tab once, and wants the focus to be on the element and to show there.
func (b *tab) tabTo(selector chromedp.CSS) {
	b.T.Helper()
	b.Do(chromedp.KeyEvent(kb.Tab))
	shown := fmt.Sprintf(`document.activeElement.matches(%q) && getComputedStyle(document.activeElement).outlineStyle != "none"`, selector)
	if !run(b, chromedp.Evaluate[bool](shown)) {
		b.T.Fatalf("want a visible focus on %s, but it is on %.200s", selector, run(b, chromedp.Evaluate[string](`document.activeElement.outerHTML`)))
	}
}

func TestTheWholeSignupWorksByKeyboardAlone(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(r.URL)
	b.tabTo("#email")
	b.Do(chromedp.KeyEvent(ana))
	b.tabTo("[name=consent]:not(:checked)") // and not the honeypot
	b.Do(chromedp.KeyEvent(" "))
	b.tabTo(mainButton)
	b.leave(chromedp.KeyEvent(kb.Enter))
	b.shows(checkInbox)

	b.open(r.SMTP.Wait(t, ana).Link).shows(oneStep)
	b.tabTo(mainButton)
	b.leave(chromedp.KeyEvent(kb.Enter))
	b.shows(subscribed)
	wantConsents(t, r, ana, 1)
}
