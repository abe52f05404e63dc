package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestANewcomerSignsUpOpensTheInboxAndConfirms(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, harness.Options{Env: map[string]string{"ASSENT_SMTP_URL": "", "ASSENT_FROM": ""}})
		b := newBrowser(t).open(r.URL).shows("Subscribe to The Weekly").fillInSignup(ana).shows(checkInbox)
		r.Drain(t)

		b.open(r.InboxLink).shows("Local inbox", ana)
		frame := run(b, chromedp.Nodes(chromedp.CSS("iframe")))[0]
		page := b.popUp(chromedp.Click(chromedp.CSS("a.button"), chromedp.FromNode(frame)))
		page.shows(oneStep, ana, "The Weekly", "Send me The Weekly by email.")
		if url := page.url(); strings.Contains(url, "token") {
			t.Errorf("the address bar has the token: %s", url)
		}
		wantConsents(t, r, ana, 0)

		page.press(mainButton).shows(subscribed, "The Weekly")
		wantConsents(t, r, ana, 1)
	})
}

func TestAUserVerifiesAnAddressOnTheHostedPage(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, harness.Options{})
		id := r.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated).JSON(t)["id"]

		b := newBrowser(t).open(r.SMTP.Wait(t, ana).Link).shows(oneStep, ana)
		wantVerification(t, r, id, "pending")
		b.press(mainButton).shows(verified)
		wantVerification(t, r, id, "consumed")
	})
}

func TestALinkThatNeedsItsCodeAsksForIt(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local("[verification]\nmode = \"link_and_code\""))
	id := r.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated).JSON(t)["id"]
	mail := r.SMTP.Wait(t, ana)

	b := newBrowser(t).open(mail.Link).shows(oneStep, ana, "six-digit code")
	b.Do(chromedp.SendKeys(chromedp.ID("code"), mail.Code))
	b.press(mainButton).shows(verified)
	wantVerification(t, r, id, "consumed")
}

func wantVerification(t *testing.T, r *harness.Replica, id any, want string) {
	t.Helper()
	if got := r.Read(t, fmt.Sprint("/v1/email-verifications/", id)).JSON(t)["status"]; got != want {
		t.Errorf("the verification is %v, want %s", got, want)
	}
}

// Browsers hold a redirect after a form to the page's form-action, and drop it silently.
func TestAVerificationReturnsToItsAppOnAnotherOrigin(t *testing.T) {
	t.Parallel()
	app := otherSite(t, "")
	r := harness.Start(t, harness.SQLite, harness.Local(fmt.Sprintf("allowed_origins = [%q]", app)))
	id := r.Call(t, "/v1/email-verifications", harness.Object{"user_id": "42", "email": ana, "return_url": app + "/welcome?plan=free"},
		"Idempotency-Key", "key").Expect(t, http.StatusCreated).JSON(t)["id"]

	b := newBrowser(t).open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows("/welcome")
	if got, want := b.url(), fmt.Sprint(app, "/welcome?plan=free&verification_id=", id); got != want {
		t.Errorf("arrived at %s, want %s", got, want)
	}
	wantVerification(t, r, id, "consumed")
}

func TestASignupReachesTheSitesOwnPagesOnOtherOrigins(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(weekly+fmt.Sprintf("pending_url = %q\nconfirmed_url = %q", otherSite(t, "")+"/pending", otherSite(t, "")+"/thanks")))

	b := newBrowser(t).open(r.URL).fillInSignup(ana).shows("/pending")
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows("/thanks")
	wantConsents(t, r, ana, 1)
}

func TestAnExpiredLinkFetchesANewOneInOnePress(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	old := r.SignUp(t, ana)
	b := newBrowser(t)
	for _, later := range []time.Duration{31 * time.Minute, 18 * time.Hour} {
		r.Clock.Advance(later)
		b.open(old.Link).shows("This link has expired", ana, "Send me a new link")
	}
	wantMails := func(when string, want int) {
		if r.Drain(t); r.SMTP.Count() != want {
			t.Errorf("%d mails %s, want %d", r.SMTP.Count(), when, want)
		}
	}
	wantMails("before the press", 1)
	b.press(mainButton).shows(checkInbox)
	wantMails("after the press", 2)
	wantConsents(t, r, ana, 0)

	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed)
	wantConsents(t, r, ana, 1)
}
