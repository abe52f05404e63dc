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
		s := harness.Start(t, db, harness.Public(harness.Weekly+"link_lifetime = \"5m\"\n"+harness.NoLimits))
		for how, end := range map[string]func(email string){
			"expired":   func(string) { s.Clock.Advance(5 * time.Minute) },
			"replaced":  func(email string) { s.SignUp(t, email) },
			"cancelled": func(email string) { s.Leave(t, email, "weekly") },
		} {
			email := how + "@example.org"
			m := s.SignUp(t, email)
			openTab := s.Browser(t).Open(m.Link).ExpectAt("/newsletter/confirm")
			end(email)

			late := s.Browser(t)
			expect.Text(t, late.Open(m.Link).ExpectAt("/newsletter/invalid").Body, how)
			// Whatever cookie that page needs is no session, under its own name or a session's.
			sessionName, _, _ := strings.Cut(openTab.Browser.Cookies(openTab.URL), "=")
			lateCookie := late.Cookies(openTab.URL)
			expect.NoText(t, lateCookie, sessionName)
			_, lateValue, _ := strings.Cut(lateCookie, "=")
			for _, cookie := range []string{lateCookie, sessionName + "=" + lateValue} {
				expectRedirect(t, openTab.PostTo(s, "Cookie", cookie), harness.Origin+"/newsletter/confirm")
			}

			openTab.Browser.Open(openTab.URL.String()).ExpectAt("/newsletter/invalid")
			openTab.Press().ExpectAt("/newsletter/invalid")
		}
		expect.Equal(t, "consents", s.Count(t, `consent_events WHERE action = 'opt_in'`), 0)
	})
}

func TestSessionEndsAfterTenMinutes(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		mails, tabs := mailsOfBothFlows(t, s), map[string]*harness.Page{}
		quick := s.Browser(t).Open(s.SignUp(t, ben).Link)
		for flow, m := range mails {
			tabs[flow] = s.Browser(t).Open(m.Link)
		}
		s.Clock.Advance(8 * time.Minute)
		quick.Press().ExpectAt("/newsletter/confirmed")
		for _, tab := range tabs {
			tab.Browser.Open(tab.URL.String()) // a reload buys no time
		}

		s.Clock.Advance(2 * time.Minute)
		for flow, tab := range tabs {
			expectNoChange(t, s, func() {
				expect.Equal(t, "the code is asked for", tab.Press().Offers("/api/"+flow+"/code"), true)
				expect.NoText(t, tab.Browser.Open(tab.URL.String()).Body, ana)
			})
			tab.Browser.Open(mails[flow].Link).Press().ExpectAt("/" + flow + "/confirmed")
		}
	})
}

func TestPostWithNeitherCookieNorCodeConfirmsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		bens := s.Browser(t).Open(s.SignUp(t, ben).Link)
		bensCookie := bens.Browser.Cookies(bens.URL)
		_, bensValue, _ := strings.Cut(bensCookie, "=")

		for flow, m := range mailsOfBothFlows(t, s) {
			tab := s.Browser(t).Open(m.Link)
			name, value, _ := strings.Cut(tab.Browser.Cookies(tab.URL), "=")
			expectNoChange(t, s, func() {
				id := tab.Forms()[0].Fields.Get("attempt")
				for _, cookie := range []string{"", name + "=", name + "=" + id, name + "=" + value[:len(value)-4], name + "=" + bensValue, bensCookie} {
					expectRedirect(t, tab.PostTo(s, "Cookie", cookie), harness.Origin+"/"+flow+"/confirm")
				}
				everythingElse := object{"attempt": id, "email": ana, "token": harness.TokenOf(t, m.Link)}
				expectRedirect(t, s.Post(t, m.Link, everythingElse), harness.Origin+"/"+flow+"/confirm")
			})
			s.EnterCode(t, flow, ana, "").Expect(t, http.StatusUnprocessableEntity)
		}
		expect.Equal(t, "attempts that have ended", s.Count(t, `attempts WHERE status <> 'pending'`), 0)
	})
}

func TestPageWithoutItsCookieOffersTheCode(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		for flow, m := range mailsOfBothFlows(t, s) {
			tokenFree := s.Do(t, http.MethodGet, m.Link, "").Header.Get("Location")
			other := s.Browser(t)
			tab := other.Open(tokenFree).ExpectAt("/" + flow + "/confirm")
			expect.Text(t, tab.Body, "open the link from the email again")
			expect.NoText(t, tab.Body, "invalid", "expired", ana)

			s.Browser(t).Open(m.Link).ExpectAt("/" + flow + "/confirm")
			tab.FillIn(0, url.Values{"email": {ana}, "code": {m.Code}}).ExpectAt("/" + flow + "/confirmed")
			expect.Equal(t, "cookies", other.Cookies(tab.URL), "")
		}
		expectConfirmed(t, s, ana)
		expect.Equal(t, "attempts consumed", s.Count(t, `attempts WHERE status = 'consumed'`), 2)
	})
}

func TestEachTabConfirmsWhatItShows(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		b := s.Browser(t)
		emails, tabs := []string{ana, ben, cy}, map[string]*harness.Page{}
		for _, email := range emails {
			tabs[email] = b.Open(s.SignUp(t, email).Link)
		}
		// Neither the order in which they were opened, nor its reverse.
		pressed := []string{ana, cy, ben}
		for i, email := range pressed {
			expect.Text(t, tabs[email].Body, email)
			tabs[email].Press().ExpectAt("/newsletter/confirmed")
			expectConfirmed(t, s, email)
			for _, waiting := range pressed[i+1:] {
				expectPending(t, s, waiting)
			}
		}
	})
}

func TestOnlyOurOwnPageMayPostWithTheCookie(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		old := s.SignUp(t, ben)
		s.Clock.Advance(time.Hour)
		renewal, confirmation := s.Browser(t).Open(old.Link), s.Browser(t).Open(s.SignUp(t, ana).Link)
		expect.Equal(t, "the form confirms", confirmation.Offers(confirmPath), true)

		expectNoChange(t, s, func() {
			for _, tab := range []*harness.Page{renewal, confirmation} {
				for _, from := range []string{"cross-site", "same-site"} {
					tab.PostTo(s, "Origin", "null", "Sec-Fetch-Site", from).Expect(t, http.StatusForbidden)
				}
			}
		})
		expectRedirect(t, confirmation.PostTo(s, "Origin", "null", "Sec-Fetch-Site", "same-origin"), harness.Origin+"/newsletter/confirmed")
		expectConfirmed(t, s, ana)
	})
}
