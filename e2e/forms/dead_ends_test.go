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
		confirm(t, r.Browser(t), confirmed)
		r.Subscribe(t, cooling)
		r.Leave(t, left, "")

		seen := func(email string) (text string) {
			sent := r.Browser(t).With("Sec-Fetch-Mode", "navigate").SendForm(subscribePath, signupOf(email))
			for _, p := range []*harness.Page{sent, sent.Submit("solution"), sent.Submit("code", "code", "x")} {
				text += p.Says(http.StatusOK, email).At() + p.Body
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
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(noIPLimit)).Browser(t)
	for want, headers := range map[int][][]string{
		http.StatusSeeOther: {{"Sec-Fetch-Mode", "navigate"}, {"Upgrade-Insecure-Requests", "1"}},
		http.StatusAccepted: {nil, {"Sec-Fetch-Mode", "cors", "Upgrade-Insecure-Requests", "1"}},
	} {
		for _, sent := range headers {
			expect.Equal(t, fmt.Sprint(sent), s.PostForm(t, subscribePath, signupOf(ana), sent...).Status, want)
		}
	}
	// A mailbox provider may post from a real browser, and must not be redirected (RFC 8058).
	confirm(t, s, ana)
	s.PostForm(t, preferencesOf(t, s, ana), url.Values{"List-Unsubscribe": {"One-Click"}}, "Sec-Fetch-Mode", "navigate").Expect(t, http.StatusOK)
}

func TestEachTabKeepsItsOwnAddressForAnHour(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(noIPLimit)).Browser(t).With("Sec-Fetch-Mode", "navigate")
	anas, bens := s.SendForm(subscribePath, signupOf(ana)), s.SendForm(subscribePath, signupOf(ben))
	s.Open(anas.At()).Says(http.StatusOK, ana).SaysNot(ben)
	s.Replica.Browser(t).Open(anas.At()).Says(http.StatusOK, "Sign up again").SaysNot(ana)
	for _, reply := range s.Seen {
		expect.NoText(t, strings.Join(reply.Header.Values("Set-Cookie"), " "), "example.org", "ZXhhbXBsZS5vcm", "V4YW1wbGUub3Jn", "leGFtcGxlLm9yZ") // nor in base64
	}
	s.Clock.Advance(time.Hour)
	s.Open(bens.At()).Says(http.StatusOK).SaysNot(ben)
}

func TestEntriesStaySmallAndFew(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(noIPLimit)).Browser(t).With("Sec-Fetch-Mode", "navigate")
	long := signupOf(ana)
	long.Set("first_name", strings.Repeat("𝒜", 255))
	s.SendForm(subscribePath, long).Says(http.StatusOK, ana)
	s.SendForm(subscribePath, signupOf(strings.Repeat("a", 5000))).Says(http.StatusOK, "not an email address")
	for range 10 {
		s.SendForm(subscribePath, signupOf(ben)).Says(http.StatusOK, ben)
	}
	expect.Equal(t, "cookies kept", len(s.Jar.Cookies(s.Resolve(subscribePath))), 4)
}

func TestAMalformedAddressInAResendKeepsItsLists(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+offers)).Browser(t)
	for _, browser := range []*harness.Browser{s, s.With("Sec-Fetch-Mode", "navigate")} {
		browser.Jar.SetCookies(browser.Resolve("/"), []*http.Cookie{{Name: "any", Value: "1"}})
		fields := browser.SendForm(resendPath, url.Values{"email": {"ana"}, "lists": {"offers"}}).FormWithField(t, "email").Fields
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
		s := d.Start(t).Browser(t).With("Sec-Fetch-Mode", "navigate")
		s.Clock.Advance(time.Hour)

		s.Open(link.RequestURI()).Submit("attempt").Says(http.StatusOK, "No email was sent", "Use another address")
		s.Open(preferencesOf(t, s, ana)).Submit("consent", "consent", "1").Says(http.StatusOK, "No email was sent", "a•••@").SaysNot(ana)
		s.SendForm(subscribePath, signupOf(ana)).Says(http.StatusOK, "should arrive soon")
		s.Drain(t)
		expect.Equal(t, "mails sent", s.SMTP.Count(), 1)
	})
}

func TestAFormKeptFromAnotherToolIsTaken(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(noIPLimit+weekly+offers)).Browser(t)
	s.SendForm(subscribePath, url.Values{"EMAIL": {ana}, "CONSENT": {"on"}, "list": {"weekly"}, "WEBSITE": {"example.org"}}).Says(http.StatusAccepted)
	s.SMTP.Wait(t, ana)
	s.Post(t, subscribePath, object{"EMAIL": ben, "consent": "on", "lists": "offers"}).Expect(t, http.StatusAccepted)
	expect.Text(t, s.SMTP.Wait(t, ben).Text, "Offers")

	for _, refused := range []any{"false", "off", "", "0", false, nil, 1} {
		reply := s.Post(t, subscribePath, object{"email": cy, "consent": refused, "list": "weekly"})
		expect.Equal[any](t, fmt.Sprintf("the field at fault for %#v", refused), reply.Expect(t, http.StatusUnprocessableEntity).JSON(t)["field"], "consent")
	}
	s.LookUp(t, cy).Expect(t, http.StatusNotFound)
}
