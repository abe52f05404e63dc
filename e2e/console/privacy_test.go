package console

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

func TestAUserIsFoundAndErasedAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		verify(t, s, "42", ana)
		join(t, s, ben)
		s.Clock.Advance(40 * 24 * time.Hour)
		harness.Eventually(t, "the verification is pruned", func() bool { return s.Count(t, `attempts WHERE flow = 'verification'`) == 0 })

		o := newOperator(t, s)
		expect.Text(t, o.find(ana).shows("User 42 Verified").press("Download proof").Body, "Verified the address")
		asking := o.find("42").shows(ana + " Verified").press("Erase this person")
		asking.press("Erase for good", "email", ben).shows("They were erased")
		expect.Equal(t, "records left", s.Count(t, "user_addresses")+s.Count(t, "subscribers"), 0)
		asking.press("Erase for good").shows("Nothing was found", "nobody was erased").lacks("They were erased")
	})
}

func TestAnErasedAddressShowsItsSuppressionWhichCanBeLifted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		join(t, s, ana)
		s.Bounce(t, ana)
		o := newOperator(t, s)
		asking := o.find(ana).press("Unsubscribe from all")
		o.find(ana).press("Erase this person").press("Erase for good")
		asking.press("Unsubscribe").shows("their address was not stored again")

		o.find(ana).shows("All mail to this address is stopped", "only its fingerprint is kept").
			press("Allow mail again", "reason", "They called").shows("Mail can go to this address again")
		o.find(ana).shows("This address was erased on").lacks("is stopped", "Allow mail again")
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)
		join(t, s, ana)
	})
}

var consoleLink = regexp.MustCompile(`href="(/console[^"#]*)`)

func TestNoPageShowsALinkToAKeyThatOnlyReads(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Local(weekly))
	d.Env["ASSENT_MAIL"] = "capture"
	s := d.Start(t)
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated)
	s.Drain(t)
	mail := s.Call(t, "/v1/inbox/wait", harness.Object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
	_, token, _ := strings.Cut(mail["link"].(string), "token=")
	_, pass, _ := strings.Cut(s.InboxLink, "pass=")
	_, signed, _ := strings.Cut(s.Subscriber(t, ana)["subscriptions"].([]any)[0].(harness.Object)["unsubscribe_url"].(string), "/u/")
	_, signedForAll, _ := strings.Cut(s.Subscriber(t, ana)["unsubscribe_url"].(string), "/u/")
	export := func(o *operator) *page {
		return o.post("/console/export", url.Values{"what": {"subscribers"}, "format": {"csv"}, "form_token": {o.formToken()}}).has(http.StatusOK)
	}

	o := signIn(t, s, newOperator(t, s).makeKey("reader", "read"))
	pages := []*page{o.open("/console"), o.find(ana), o.find("42"), o.find(ana).press("Download proof"), export(o), o.open("/inbox")}
	// Following every link reaches a page that is added later too.
	for seen := map[string]bool{}; len(pages) > 0; pages = pages[1:] {
		expect.NoText(t, pages[0].Body, token, pass, signed, signedForAll)
		for _, link := range consoleLink.FindAllStringSubmatch(pages[0].Body, -1) {
			if target := strings.ReplaceAll(link[1], "&amp;", "&"); !seen[target] {
				seen[target], pages = true, append(pages, o.open(target))
			}
		}
	}
	expect.Text(t, export(signIn(t, s, newOperator(t, s).makeKey("sender", "read", "send"))).Body, signed)
}

func TestAnErasureOnASmallPhoneKeepsItsReceiptThroughADoubleClickAndAReload(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	verify(t, s, "42", ana)
	s.Bounce(t, ana)
	b := newTab(t, s)
	b.find("42").press("Erase this person").fits("erase-user")
	// The first press of a double-click reaches the server, and the browser drops its answer.
	run(b, chromedp.Evaluate[bool](`{
		const form = document.querySelector("main form")
		const first = new XMLHttpRequest()
		first.open("POST", form.action, false)
		first.send(new URLSearchParams(new FormData(form, form.querySelector("button"))))
		true
	}`))
	receipt := b.press("Erase for good").shows("They were erased", `"verified_addresses_erased": 1`).text()
	expect.Equal(t, "after a reload", b.do(chromedp.Reload()).text(), receipt)
	expect.Equal(t, "erasures in the activity", strings.Count(b.open("/console/activity").text(), "Erase a person"), 1)

	b.find(ana).shows("All mail to this address is stopped").fits("erased-and-stopped")
	b.press("Erase this person").press("Erase for good").shows("Nothing was found").fits("nothing-found")
	b.find(ana).fill("#reason", "They called").press("Allow mail again").shows("Mail can go to this address again")
	b.open("/console/keys").back("This address was erased")

	// The same person, once they have come back, is erased anew.
	verify(t, s, "42", ana)
	b.find("42").press("Erase this person").press("Erase for good").shows("They were erased")
	expect.Equal(t, "verified addresses", s.Count(t, "user_addresses"), 0)
}

func TestAnAddressThatARestoreKeptOutIsNotSaidToBeErased(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	s.Call(t, "/v1/erasures", harness.Object{"email": ana}).Expect(t, http.StatusOK)
	_, err := s.SQL(t).Exec(`UPDATE erasures SET erased_at = $1`, store.NeverErased.UnixMicro())
	expect.NoError(t, err)
	newOperator(t, s).find(ana).shows("complained or opted out").lacks("1970")
}

func TestAnErasureThatIsRefusedIsNotInTheActivity(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	verify(t, s, "42", ana)
	o := newOperator(t, s)
	o.find("42").press("Erase this person").press("Erase for good", "email", "ben@").has(http.StatusUnprocessableEntity)
	o.open("/console/activity").lacks("Erase a person")
}
