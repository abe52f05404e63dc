package flows_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	renewPath = "/api/newsletter/renew"
	day       = 24 * time.Hour
)

func TestExpiredLinkIsRenewedInOnePressForThirtyDays(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, "retention = \"2400h\"\n"+weekly) // so that nothing is pruned meanwhile
		for email, late := range map[string]time.Duration{ana: 31 * time.Minute, ben: 14 * time.Hour, cy: 30 * day} {
			m := s.signUp(t, email)
			s.Clock.Advance(late)
			var tab *page
			s.expectNoChange(t, func() {
				tab = s.browser(t).open(m.Link).expectAt("/newsletter/invalid")
				expect.Text(t, tab.Body, "expired")
				// The attempt's ID, which is logged, is no credential.
				tab.post(s, "Cookie", "").Expect(t, http.StatusSeeOther)
				expect.NoText(t, s.browser(t).open(tab.url.String()).Body, email, renewPath)
			})

			expect.Text(t, tab.press().Expect(t, http.StatusAccepted).Body, "Check your inbox")
			expect.Text(t, tab.press().Expect(t, http.StatusAccepted).Body, "no new one was sent")
			s.expectPending(t, email)
			s.confirm(t, s.nextMail(t, email))
			s.expectConfirmed(t, email)
			expect.Text(t, s.browser(t).open(m.Link).Body, "already confirmed")
		}
		s.expectMails(t, 6)

		m := s.signUp(t, "late@example.org")
		s.Clock.Advance(30*day + 20*time.Minute)
		lastChance := s.browser(t).open(m.Link)
		expect.Equal(t, "renewal is offered", lastChance.offers(renewPath), true)
		s.Clock.Advance(20 * time.Minute)
		s.expectNoChange(t, func() {
			expect.Equal(t, "renewal is offered", s.browser(t).open(m.Link).offers(renewPath), false)
			lastChance.press().expectAt("/newsletter/invalid")
		})
	})
}

func TestLinkIsNotRenewedAfterAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		for email, list := range map[string]string{ana: "weekly", ben: ""} {
			m := s.signUp(t, email)
			s.Clock.Advance(time.Hour)
			openTab := s.browser(t).open(m.Link)
			expect.Equal(t, "renewal is offered before", openTab.offers(renewPath), true)
			s.Leave(t, email, list)

			s.expectNoChange(t, func() {
				expect.Equal(t, "renewal is offered after", s.browser(t).open(m.Link).offers(renewPath), false)
				openTab.press().expectAt("/newsletter/invalid")
			})
			// Nor does a later signup bring the old link back.
			s.signUp(t, email)
			expect.Equal(t, "renewal is offered after a new signup", s.browser(t).open(m.Link).offers(renewPath), false)
		}
	})
}

func TestReplacedLinkIsNoDeadEnd(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		openFirstOfTwo := func(email string) (tab *page, first, second *mail) {
			first = s.signUp(t, email)
			s.Clock.Advance(2 * time.Minute)
			second = s.signUp(t, email)
			return s.browser(t).open(first.Link).expectAt("/newsletter/invalid"), first, second
		}

		tab, first, second := openFirstOfTwo(ana)
		sentAt := harness.TimeOf(t, s.signups(t, ana)[1]["occurred_at"])
		expect.Text(t, tab.Body, "newer email", sentAt.Format("2 January 2006 at 15:04"))
		tab.fillIn(1, url.Values{"code": {first.Code}}).Expect(t, http.StatusUnprocessableEntity)
		s.expectPending(t, ana)
		tab.fillIn(1, url.Values{"code": {second.Code}}).expectAt("/newsletter/confirmed")
		s.expectConfirmed(t, ana)

		tab, _, second = openFirstOfTwo(ben)
		s.Clock.Advance(time.Minute)
		tab.press().Expect(t, http.StatusAccepted)
		third := s.nextMail(t, ben)
		s.browser(t).open(second.Link).expectAt("/newsletter/invalid")
		s.confirm(t, third)
	})
}

func TestTimeInTheOutboxDoesNotEatALinksLife(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.greylist(t, ana, func() { s.Subscribe(t, ana).Expect(t, http.StatusAccepted) })
		s.Clock.Advance(greylisting)
		m := s.nextMail(t, ana)

		s.Clock.Advance(25 * time.Minute)
		s.confirm(t, m)
		s.expectMails(t, 1)
	})
}
