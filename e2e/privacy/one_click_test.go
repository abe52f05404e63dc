package privacy_test

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// oneClick posts as a mailbox provider does (RFC 8058): with no cookie, and no Accept.
func (s site) oneClick(t *testing.T, link string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, link, "List-Unsubscribe=One-Click", "Content-Type", formType)
}

// oneClickMultipart is the example of RFC 8058, section 8.3.
func (s site) oneClickMultipart(t *testing.T, link string) harness.Reply {
	t.Helper()
	const boundary = "---FormBoundaryjWmhtjORrn"
	body := "--" + boundary + "\r\nContent-Disposition: form-data; name=\"List-Unsubscribe\"\r\n\r\nOne-Click\r\n--" + boundary + "--\r\n"
	return s.Do(t, http.MethodPost, link, body, "Content-Type", "multipart/form-data; boundary="+boundary)
}

func TestOneClickLeavesWhatItsLinkIsForAndOnlyOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for email, post := range map[string]func(*testing.T, string) harness.Reply{ana: s.oneClick, ben: s.oneClickMultipart} {
			s.join(t, email, "weekly", "offers")
			clickTwice := func(list string) {
				link := s.unsubscribeURL(t, email, list)
				reply := post(t, link).Expect(t, http.StatusOK)
				expect.Equal(t, "a redirect or a cookie", reply.Header.Get("Location")+reply.Header.Get("Set-Cookie"), "")
				s.expectNoChange(t, func() { post(t, link).Expect(t, http.StatusOK) })
			}

			clickTwice("weekly")
			s.expectStanding(t, email, "unsubscribed", "confirmed")
			clickTwice("")
			s.expectStanding(t, email, "unsubscribed_globally", "unsubscribed_globally")
			s.expectLedger(t, email, "opt_in weekly form", "opt_in offers form", "opt_out weekly one-click", "opt_out - one-click")
		}
	})
}

func TestScannerOfAnUnsubscribeLinkChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly", "offers")
		s.expectNoChange(t, func() {
			for _, link := range []string{s.unsubscribeURL(t, ana, "weekly"), s.unsubscribeURL(t, ana, "")} {
				for _, query := range []string{"", "?List-Unsubscribe=One-Click", "?action=leave_all"} {
					s.Do(t, http.MethodHead, link+query, "").Expect(t, http.StatusOK)
					reply := s.Do(t, http.MethodGet, link+query, "").Expect(t, http.StatusOK)
					expect.Equal(t, "caching", reply.Header.Get("Cache-Control"), "no-store")
					expect.Equal(t, "referrers", reply.Header.Get("Referrer-Policy"), "no-referrer")
					expectNoText(t, "the page", reply.Body, "<script", "http-equiv", ana)
					s.PostForm(t, link+query, nil).Expect(t, http.StatusUnprocessableEntity)
				}
			}
		})
	})
}

func TestUnsubscribeLinkOutlastsMonthsANewKeyAndItsList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly", "offers")
		forWeekly, forOffers := s.unsubscribeURL(t, ana, "weekly"), s.unsubscribeURL(t, ana, "offers")
		s.Clock.Advance(400 * 24 * time.Hour)

		const newKey = "another-secret-key-0123456789abcdef"
		for _, keys := range []string{newKey + "," + harness.SecretKey, newKey} {
			s.Env["ASSENT_SECRET_KEY"] = keys
			s = s.restart(t, top+weekly)
		}
		expect.Equal(t, "the link", s.unsubscribeURL(t, ana, "weekly"), forWeekly)

		s.open(t, forOffers).expectSays(t, "Unsubscribe from offers?")
		s.oneClick(t, forOffers).Expect(t, http.StatusOK)
		expectNoText(t, "the page", s.open(t, forOffers).expectSays(t, "You’re not subscribed to offers").text(), "Subscribe to offers")
		s.oneClick(t, forWeekly).Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_in weekly form", "opt_in offers form", "opt_out offers one-click", "opt_out weekly one-click")
	})
}

func TestForgedOrCutOffUnsubscribeLinkDoesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.join(t, ben, "weekly")
		anas, bens := path.Base(s.unsubscribeURL(t, ana, "weekly")), path.Base(s.unsubscribeURL(t, ben, "weekly"))

		// The signature fills the first 26 characters.
		broken := []string{anas[:26] + bens[26:], anas + "aa", anas + "-x", strings.Repeat("a", len(anas))}
		for length := range len(anas) {
			broken = append(broken, anas[:length])
		}
		s.expectNoChange(t, func() {
			for _, signed := range broken {
				s.oneClick(t, "/u/"+signed).Expect(t, http.StatusNotFound)
				expectInOrder(t, s.open(t, "/u/"+signed).Expect(t, http.StatusNotFound).Body, "cut off")
			}
		})
	})
}

func TestIPLimitHoldsUpJoiningButNeverLeaving(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, top+weekly+offers+"[limits]\nip_per_minute = 1\n")
		s.join(t, ana, "weekly")
		link := s.unsubscribeURL(t, ana, "weekly")
		untickedJoin := url.Values{"action": {"join"}, "list": {"offers"}}
		harness.Eventually(t, "joining is limited", func() bool { return s.PostForm(t, link, untickedJoin).Status == http.StatusTooManyRequests })

		for range 5 {
			s.oneClick(t, link).Expect(t, http.StatusOK)
		}
		s.open(t, link).press(t, "Unsubscribe from everything").Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_in weekly form", "opt_out weekly one-click", "opt_out - preferences")
	})
}

func TestLeavingByLinkBeatsAnOlderMailAndAnOpenSession(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		forWeekly, forOffers := s.signUp(t, ana, "weekly"), s.signUp(t, ana, "offers")
		pressWeekly, pressOffers := s.openLink(t, forWeekly.Link), s.openLink(t, forOffers.Link)
		link := s.unsubscribeURL(t, ana, "weekly")

		s.oneClick(t, link).Expect(t, http.StatusOK)
		expect.Equal(t, "where the open page leads", pressWeekly(), "/newsletter/invalid")
		s.expectDead(t, "newsletter", forWeekly)
		s.expectStanding(t, ana, "unsubscribed", "pending")

		s.open(t, link).press(t, "Unsubscribe from everything").Expect(t, http.StatusOK)
		expect.Equal(t, "where the open page leads", pressOffers(), "/newsletter/invalid")
		s.expectDead(t, "newsletter", forOffers)
		s.expectLedger(t, ana, "opt_out weekly one-click", "opt_out - preferences")
	})
}
