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
func oneClick(t *testing.T, s *harness.Replica, link string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, link, "List-Unsubscribe=One-Click", "Content-Type", harness.FormType)
}

// oneClickMultipart is the example of RFC 8058, section 8.3.
func oneClickMultipart(t *testing.T, s *harness.Replica, link string) harness.Reply {
	t.Helper()
	const boundary = "---FormBoundaryjWmhtjORrn"
	body := "--" + boundary + "\r\nContent-Disposition: form-data; name=\"List-Unsubscribe\"\r\n\r\nOne-Click\r\n--" + boundary + "--\r\n"
	return s.Do(t, http.MethodPost, link, body, "Content-Type", "multipart/form-data; boundary="+boundary)
}

func TestOneClickLeavesWhatItsLinkIsForAndOnlyOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for email, post := range map[string]func(*testing.T, *harness.Replica, string) harness.Reply{ana: oneClick, ben: oneClickMultipart} {
			s.Join(t, email, "weekly", "offers")
			clickTwice := func(list string) {
				link := unsubscribeURL(t, s, email, list)
				reply := post(t, s, link).Expect(t, http.StatusOK)
				expect.Equal(t, "a redirect or a cookie", reply.Header.Get("Location")+reply.Header.Get("Set-Cookie"), "")
				expectNoChange(t, s, func() { post(t, s, link).Expect(t, http.StatusOK) })
			}

			clickTwice("weekly")
			expectEligibility(t, s, email, "unsubscribed", "confirmed")
			clickTwice("")
			expectEligibility(t, s, email, "unsubscribed_globally", "unsubscribed_globally")
			expectLedger(t, s, email, "opt_in weekly form", "opt_in offers form", "opt_out weekly one-click", "opt_out - one-click")
		}
	})
}

func TestScannerOfAnUnsubscribeLinkChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly", "offers")
		expectNoChange(t, s, func() {
			for _, link := range []string{unsubscribeURL(t, s, ana, "weekly"), unsubscribeURL(t, s, ana, "")} {
				for _, query := range []string{"", "?List-Unsubscribe=One-Click", "?action=leave_all"} {
					s.Do(t, http.MethodHead, link+query, "").Expect(t, http.StatusOK)
					reply := s.Do(t, http.MethodGet, link+query, "").Expect(t, http.StatusOK)
					expect.Equal(t, "caching", reply.Header.Get("Cache-Control"), "no-store")
					expect.Equal(t, "referrers", reply.Header.Get("Referrer-Policy"), "no-referrer")
					expect.NoText(t, reply.Body, "<script", "http-equiv", ana)
					s.PostForm(t, link+query, nil).Expect(t, http.StatusUnprocessableEntity)
				}
			}
		})
	})
}

func TestUnsubscribeLinkOutlastsMonthsANewKeyAndItsList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly", "offers")
		forWeekly, forOffers := unsubscribeURL(t, s, ana, "weekly"), unsubscribeURL(t, s, ana, "offers")
		s.Clock.Advance(400 * 24 * time.Hour)

		const newKey = "another-secret-key-0123456789abcdef"
		for _, keys := range []string{newKey + "," + harness.SecretKey, newKey} {
			s.Env["ASSENT_SECRET_KEY"] = keys
			s = s.Reconfigure(t, top+harness.Weekly)
		}
		expect.Equal(t, "the link", unsubscribeURL(t, s, ana, "weekly"), forWeekly)

		open(t, s, forOffers).expectSays(t, "Unsubscribe from Offers?")
		oneClick(t, s, forOffers).Expect(t, http.StatusOK)
		expect.NoText(t, open(t, s, forOffers).expectSays(t, "You’re not subscribed to Offers").text(), "Subscribe to offers")
		oneClick(t, s, forWeekly).Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_in weekly form", "opt_in offers form", "opt_out offers one-click", "opt_out weekly one-click")
	})
}

func TestForgedOrCutOffUnsubscribeLinkDoesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Join(t, ben, "weekly")
		anas, bens := path.Base(unsubscribeURL(t, s, ana, "weekly")), path.Base(unsubscribeURL(t, s, ben, "weekly"))

		// The signature fills the first 26 characters.
		broken := []string{anas[:26] + bens[26:], anas + "aa", anas + "-x", strings.Repeat("a", len(anas))}
		for length := range len(anas) {
			broken = append(broken, anas[:length])
		}
		expectNoChange(t, s, func() {
			for _, signed := range broken {
				oneClick(t, s, "/u/"+signed).Expect(t, http.StatusNotFound)
				expect.InOrder(t, open(t, s, "/u/"+signed).Expect(t, http.StatusNotFound).Body, "cut off")
			}
		})
	})
}

func TestIPLimitHoldsUpJoiningButNeverLeaving(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(top+harness.Weekly+harness.Offers+"[limits]\nip_per_minute = 1\n"))
		s.Join(t, ana, "weekly")
		link := unsubscribeURL(t, s, ana, "weekly")
		untickedJoin := url.Values{"action": {"join"}, "list": {"offers"}}
		harness.Eventually(t, "joining is limited", func() bool { return s.PostForm(t, link, untickedJoin).Status == http.StatusTooManyRequests })

		for range 5 {
			oneClick(t, s, link).Expect(t, http.StatusOK)
		}
		open(t, s, link).press(t, "Unsubscribe from everything").Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_in weekly form", "opt_out weekly one-click", "opt_out - preferences")
	})
}

func TestLeavingByLinkBeatsAnOlderMailAndAnOpenSession(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		forWeekly, forOffers := s.SignUp(t, ana, "weekly"), s.SignUp(t, ana, "offers")
		pressWeekly, pressOffers := openLink(t, s, forWeekly.Link), openLink(t, s, forOffers.Link)
		link := unsubscribeURL(t, s, ana, "weekly")

		oneClick(t, s, link).Expect(t, http.StatusOK)
		expect.Equal(t, "where the open page leads", pressWeekly(), "/newsletter/invalid")
		expectDead(t, s, "newsletter", forWeekly)
		expectEligibility(t, s, ana, "unsubscribed", "pending")

		open(t, s, link).press(t, "Unsubscribe from everything").Expect(t, http.StatusOK)
		expect.Equal(t, "where the open page leads", pressOffers(), "/newsletter/invalid")
		expectDead(t, s, "newsletter", forOffers)
		expectLedger(t, s, ana, "opt_out weekly one-click", "opt_out - preferences")
	})
}

func TestTheLinkOfSomeoneWhoNeverConfirmedWorksAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const left, leftAll, back, erased = ana, ben, "back@example.org", "erased@example.org"
		s := harness.Start(t, db, harness.Public(usual))
		s.ImportAs(t, "weekly", "pending", left, leftAll, back, erased)
		links := map[string]string{leftAll: unsubscribeURL(t, s, leftAll, "")}
		for _, email := range []string{left, back, erased} {
			links[email] = unsubscribeURL(t, s, email, "weekly")
		}
		expect.Text(t, s.Read(t, "/v1/exports/subscribers").Body, links[left])
		s.Browser(t).Open(links[left]).Says(http.StatusOK, "we won’t add you")
		s.Erase(t, object{"email": erased})
		s.Clock.Advance(40 * 24 * time.Hour)
		s.AwaitRows(t, "subscribers", 0)

		s.Browser(t).Open(links[erased]).Says(http.StatusOK, "nothing to unsubscribe from")
		s.Browser(t).Open(links[left]).Says(http.StatusOK, "we won’t add you").Press().Says(http.StatusOK, "You’re unsubscribed")
		s.Browser(t).Open(links[leftAll]).Press().Says(http.StatusOK, "unsubscribed from everything")
		s.ImportAs(t, "weekly", "confirmed", left, leftAll, back)
		s.LookUp(t, left).Expect(t, http.StatusNotFound)
		s.LookUp(t, leftAll).Expect(t, http.StatusNotFound)
		oneClick(t, s, links[back]).Expect(t, http.StatusOK)
		s.ExpectEligibility(t, "weekly", map[string]string{back: "unsubscribed"})
	})
}

// An erasure that keeps nothing looks like retention, so the link still keeps its reader out of imports.
func TestTheLinkOfSomeoneWhoNeverConfirmedStoresNoAddressAfterAnErasure(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.ImportAs(t, "weekly", "pending", ana)
		link := unsubscribeURL(t, s, ana, "weekly")
		s.Erase(t, object{"email": ana, "keep": "nothing"})

		expectNoChange(t, s, func() {
			expect.NoText(t, s.Do(t, http.MethodGet, link, "").Expect(t, http.StatusOK).Body, ana)
			s.Do(t, http.MethodPost, link, "action=join&list=weekly&consent=1", "Content-Type", harness.FormType)
		})
		expect.Equal(t, "fingerprints before the opt-out", s.Count(t, "erasures"), 0)
		oneClick(t, s, link).Expect(t, http.StatusOK)
		expect.Equal(t, "fingerprints after it", s.Count(t, "erasures"), 1)
		expectNotStored(t, s, ana)
	})
}
