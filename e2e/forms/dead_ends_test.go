package forms_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const noIPLimit = "[limits]\nip_per_minute = 0\n"

func signupOf(email string) url.Values { return url.Values{"email": {email}, "consent": {"on"}} }

var randomOrTimed = regexp.MustCompile(`[A-Z2-7]{10}|\d+ (seconds?|minutes?)|data-seconds="\d+"`)

func TestABrowsersPagesAreTheSameForEveryAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := harness.Start(t, db, harness.Options{Config: noIPLimit})
		const confirmed, cooling, left, unknown = "a@example.org", "b@example.org", "c@example.org", "d@example.org"
		r.Subscribe(t, confirmed)
		newSite(t, r).confirm(confirmed)
		r.Subscribe(t, cooling)
		r.Leave(t, left, "")

		seen := func(email string) (text string) {
			sent := newSite(t, r).navigating().post(subscribePath, signupOf(email))
			for _, p := range []*page{sent, sent.submit("solution"), sent.submit("code", "code", "x")} {
				text += p.says(http.StatusOK, email).at + p.Body
			}
			return randomOrTimed.ReplaceAllString(strings.ReplaceAll(text, email, ""), "")
		}
		usual := seen(unknown)
		for _, email := range []string{confirmed, cooling, left} {
			expect.Equal(t, "the pages for "+email, seen(email), usual)
		}
	})
}

func TestOnlyABrowsersNavigationIsRedirected(t *testing.T) {
	s := start(t, noIPLimit)
	for want, headers := range map[int][][]string{
		http.StatusSeeOther: {{"Sec-Fetch-Mode", "navigate"}, {"Upgrade-Insecure-Requests", "1"}},
		http.StatusAccepted: {nil, {"Sec-Fetch-Mode", "cors", "Upgrade-Insecure-Requests", "1"}},
	} {
		for _, sent := range headers {
			expect.Equal(t, fmt.Sprint(sent), s.PostForm(t, subscribePath, signupOf(ana), sent...).Status, want)
		}
	}
	// A mailbox provider may post from a real browser, and must not be redirected (RFC 8058).
	s.confirm(ana)
	s.PostForm(t, s.preferencesOf(ana), url.Values{"List-Unsubscribe": {"One-Click"}}, "Sec-Fetch-Mode", "navigate").Expect(t, http.StatusOK)
}

func TestEachTabKeepsItsOwnAddressForAnHour(t *testing.T) {
	s := start(t, noIPLimit).navigating()
	anas, bens := s.post(subscribePath, signupOf(ana)), s.post(subscribePath, signupOf(ben))
	s.open(anas.at).says(http.StatusOK, ana).saysNot(ben)
	newSite(t, s.Replica).open(anas.at).says(http.StatusOK, "Sign up again").saysNot(ana)
	for name, value := range s.cookies {
		expect.NoText(t, name+value, "example.org", "ZXhhbXBsZS5vcm", "V4YW1wbGUub3Jn", "leGFtcGxlLm9yZ") // nor in base64
	}
	s.Clock.Advance(time.Hour)
	s.open(bens.at).says(http.StatusOK).saysNot(ben)
}

func TestEntriesStaySmallAndFew(t *testing.T) {
	s := start(t, noIPLimit).navigating()
	long := signupOf(ana)
	long.Set("first_name", strings.Repeat("𝒜", 255))
	s.post(subscribePath, long).says(http.StatusOK, ana)
	s.post(subscribePath, signupOf(strings.Repeat("a", 5000))).says(http.StatusOK, "not an email address")
	for range 10 {
		s.post(subscribePath, signupOf(ben)).says(http.StatusOK, ben)
	}
	expect.Equal(t, "cookies kept", len(s.cookies), 4)
}

func TestAMalformedAddressInAResendKeepsItsLists(t *testing.T) {
	s := start(t, weekly+offers)
	for _, browser := range []*site{s, s.navigating()} {
		browser.cookies["any"] = "1"
		_, fields := browser.post(resendPath, url.Values{"email": {"ana"}, "lists": {"offers"}}).form("email")
		expect.Equal(t, "the form that comes back", []string{fields.Get("email"), fields.Get("list")}, []string{"ana", "offers"})
	}
}

func TestALinkHolderIsToldThatTheAddressGetsNoMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: weekly})
		first := d.Start(t)
		first.Subscribe(t, ana)
		link, _ := url.Parse(first.SMTP.Wait(t, ana).Link)
		first.Drain(t)
		first.Stop()
		d.Configure(t, "[blocked]\ndomains = [\"example.org\"]\n"+weekly)
		s := newSite(t, d.Start(t)).navigating()
		s.Clock.Advance(time.Hour)

		s.open(link.RequestURI()).submit("attempt").says(http.StatusOK, "No email was sent", "Use another address")
		s.open(s.preferencesOf(ana)).submit("consent", "consent", "1").says(http.StatusOK, "No email was sent", "a•••@").saysNot(ana)
		s.post(subscribePath, signupOf(ana)).says(http.StatusOK, "should arrive soon")
		s.Drain(t)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 1)
	})
}

func TestAFormKeptFromAnotherToolIsTaken(t *testing.T) {
	s := start(t, noIPLimit+weekly+offers)
	s.post(subscribePath, url.Values{"EMAIL": {ana}, "CONSENT": {"on"}, "list": {"weekly"}, "WEBSITE": {"example.org"}}).says(http.StatusAccepted)
	s.SMTP.Wait(t, ana)
	s.Post(t, subscribePath, object{"EMAIL": ben, "consent": "on", "lists": "offers"}).Expect(t, http.StatusAccepted)
	expect.Text(t, s.SMTP.Wait(t, ben).Text, "Offers")

	for _, refused := range []any{"false", "off", "", "0", false, nil, 1} {
		reply := s.Post(t, subscribePath, object{"email": cy, "consent": refused, "list": "weekly"})
		expect.Equal[any](t, fmt.Sprintf("the field at fault for %#v", refused), reply.Expect(t, http.StatusUnprocessableEntity).JSON(t)["field"], "consent")
	}
	s.LookUp(t, cy).Expect(t, http.StatusNotFound)
}
