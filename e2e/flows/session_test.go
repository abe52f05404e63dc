package flows_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const confirmPath = "/api/newsletter/confirm"

func TestEndedLinkOpensNoSessionAndEndsItsOwn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// The link dies before its session would.
		s := start(t, db, weekly+"link_lifetime = \"5m\"\n"+noLimits)
		for how, end := range map[string]func(email string){
			"expired":   func(string) { s.Clock.Advance(5 * time.Minute) },
			"replaced":  func(email string) { s.signUp(t, email) },
			"cancelled": func(email string) { s.Leave(t, email, "weekly") },
		} {
			email := how + "@example.org"
			m := s.signUp(t, email)
			openTab := s.browser(t).open(m.Link).expectAt("/newsletter/confirm")
			end(email)

			late := s.browser(t)
			expect.Text(t, late.open(m.Link).expectAt("/newsletter/invalid").Body, how)
			// Whatever cookie that page needs is no session, under its own name or a session's.
			sessionName, _, _ := strings.Cut(openTab.browser.cookies(openTab.url), "=")
			lateCookie := late.cookies(openTab.url)
			expect.NoText(t, lateCookie, sessionName)
			_, lateValue, _ := strings.Cut(lateCookie, "=")
			for _, cookie := range []string{lateCookie, sessionName + "=" + lateValue} {
				expectRedirect(t, openTab.post(s, "Cookie", cookie), origin+"/newsletter/confirm")
			}

			openTab.browser.open(openTab.url.String()).expectAt("/newsletter/invalid")
			openTab.press().expectAt("/newsletter/invalid")
		}
		expect.Equal(t, "consents", s.Count(t, `consent_events WHERE action = 'opt_in'`), 0)
	})
}

func TestSessionEndsAfterTenMinutes(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		mails, tabs := s.mailsOfBothFlows(t), map[string]*page{}
		quick := s.browser(t).open(s.signUp(t, ben).Link)
		for flow, m := range mails {
			tabs[flow] = s.browser(t).open(m.Link)
		}
		s.Clock.Advance(8 * time.Minute)
		quick.press().expectAt("/newsletter/confirmed")
		for _, tab := range tabs {
			tab.browser.open(tab.url.String()) // a reload buys no time
		}

		s.Clock.Advance(2 * time.Minute)
		for flow, tab := range tabs {
			s.expectNoChange(t, func() {
				expect.Equal(t, "the code is asked for", tab.press().offers("/api/"+flow+"/code"), true)
				expect.NoText(t, tab.browser.open(tab.url.String()).Body, ana)
			})
			tab.browser.open(mails[flow].Link).press().expectAt("/" + flow + "/confirmed")
		}
	})
}

func TestPostWithNeitherCookieNorCodeConfirmsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		bens := s.browser(t).open(s.signUp(t, ben).Link)
		bensCookie := bens.browser.cookies(bens.url)
		_, bensValue, _ := strings.Cut(bensCookie, "=")

		for flow, m := range s.mailsOfBothFlows(t) {
			tab := s.browser(t).open(m.Link)
			name, value, _ := strings.Cut(tab.browser.cookies(tab.url), "=")
			s.expectNoChange(t, func() {
				id := tab.forms()[0].fields.Get("attempt")
				for _, cookie := range []string{"", name + "=", name + "=" + id, name + "=" + value[:len(value)-4], name + "=" + bensValue, bensCookie} {
					expectRedirect(t, tab.post(s, "Cookie", cookie), origin+"/"+flow+"/confirm")
				}
				everythingElse := object{"attempt": id, "email": ana, "token": tokenOf(t, m.Link)}
				expectRedirect(t, s.Post(t, m.Link, everythingElse), origin+"/"+flow+"/confirm")
			})
			s.EnterCode(t, flow, ana, "").Expect(t, http.StatusUnprocessableEntity)
		}
		expect.Equal(t, "attempts that have ended", s.Count(t, `attempts WHERE status <> 'pending'`), 0)
	})
}

func TestPageWithoutItsCookieOffersTheCode(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		for flow, m := range s.mailsOfBothFlows(t) {
			tokenFree := s.Do(t, http.MethodGet, m.Link, "").Header.Get("Location")
			other := s.browser(t)
			tab := other.open(tokenFree).expectAt("/" + flow + "/confirm")
			expect.Text(t, tab.Body, "open the link from the email again")
			expect.NoText(t, tab.Body, "invalid", "expired", ana)

			s.browser(t).open(m.Link).expectAt("/" + flow + "/confirm")
			tab.fillIn(0, url.Values{"email": {ana}, "code": {m.Code}}).expectAt("/" + flow + "/confirmed")
			expect.Equal(t, "cookies", other.cookies(tab.url), "")
		}
		s.expectConfirmed(t, ana)
		expect.Equal(t, "attempts consumed", s.Count(t, `attempts WHERE status = 'consumed'`), 2)
	})
}

func TestEachTabConfirmsWhatItShows(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		b := s.browser(t)
		emails, tabs := []string{ana, ben, cy}, map[string]*page{}
		for _, email := range emails {
			tabs[email] = b.open(s.signUp(t, email).Link)
		}
		// Neither the order in which they were opened, nor its reverse.
		pressed := []string{ana, cy, ben}
		for i, email := range pressed {
			expect.Text(t, tabs[email].Body, email)
			tabs[email].press().expectAt("/newsletter/confirmed")
			s.expectConfirmed(t, email)
			for _, waiting := range pressed[i+1:] {
				s.expectPending(t, waiting)
			}
		}
	})
}

func TestOnlyOurOwnPageMayPostWithTheCookie(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		old := s.signUp(t, ben)
		s.Clock.Advance(time.Hour)
		renewal, confirmation := s.browser(t).open(old.Link), s.browser(t).open(s.signUp(t, ana).Link)
		expect.Equal(t, "the form confirms", confirmation.offers(confirmPath), true)

		s.expectNoChange(t, func() {
			for _, tab := range []*page{renewal, confirmation} {
				for _, from := range []string{"cross-site", "same-site"} {
					tab.post(s, "Origin", "null", "Sec-Fetch-Site", from).Expect(t, http.StatusForbidden)
				}
			}
		})
		expectRedirect(t, confirmation.post(s, "Origin", "null", "Sec-Fetch-Site", "same-origin"), origin+"/newsletter/confirmed")
		s.expectConfirmed(t, ana)
	})
}
