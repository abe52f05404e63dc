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
		s := harness.Start(t, db, harness.Public("retention = \"2400h\"\n"+harness.Weekly)) // so that nothing is pruned meanwhile
		for email, late := range map[string]time.Duration{ana: 31 * time.Minute, ben: 14 * time.Hour, cy: 30 * day} {
			m := s.SignUp(t, email)
			s.Clock.Advance(late)
			var tab *harness.Page
			expectNoChange(t, s, func() {
				tab = s.Browser(t).Open(m.Link).ExpectAt("/newsletter/invalid")
				expect.Text(t, tab.Body, "expired")
				// The attempt's ID, which is logged, is no credential.
				tab.PostTo(s, "Cookie", "").Expect(t, http.StatusSeeOther)
				expect.NoText(t, s.Browser(t).Open(tab.URL.String()).Body, email, renewPath)
			})

			expect.Text(t, tab.Press().Expect(t, http.StatusAccepted).Body, "Check your inbox")
			expect.Text(t, tab.Press().Expect(t, http.StatusAccepted).Body, "no new one was sent")
			expectPending(t, s, email)
			s.Confirm(t, s.NextMail(t, email).Link)
			expectConfirmed(t, s, email)
			expect.Text(t, s.Browser(t).Open(m.Link).Body, "already confirmed")
		}
		s.ExpectMails(t, 6)

		m := s.SignUp(t, "late@example.org")
		s.Clock.Advance(30*day + 20*time.Minute)
		lastChance := s.Browser(t).Open(m.Link)
		expect.Equal(t, "renewal is offered", lastChance.Offers(renewPath), true)
		s.Clock.Advance(20 * time.Minute)
		expectNoChange(t, s, func() {
			expect.Equal(t, "renewal is offered", s.Browser(t).Open(m.Link).Offers(renewPath), false)
			lastChance.Press().ExpectAt("/newsletter/invalid")
		})
	})
}

func TestLinkIsNotRenewedAfterAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		for email, list := range map[string]string{ana: "weekly", ben: ""} {
			m := s.SignUp(t, email)
			s.Clock.Advance(time.Hour)
			openTab := s.Browser(t).Open(m.Link)
			expect.Equal(t, "renewal is offered before", openTab.Offers(renewPath), true)
			s.Leave(t, email, list)

			expectNoChange(t, s, func() {
				expect.Equal(t, "renewal is offered after", s.Browser(t).Open(m.Link).Offers(renewPath), false)
				openTab.Press().ExpectAt("/newsletter/invalid")
			})
			// Nor does a later signup bring the old link back.
			s.SignUp(t, email)
			expect.Equal(t, "renewal is offered after a new signup", s.Browser(t).Open(m.Link).Offers(renewPath), false)
		}
	})
}

func TestReplacedLinkIsNoDeadEnd(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		openFirstOfTwo := func(email string) (tab *harness.Page, first, second *harness.Mail) {
			first = s.SignUp(t, email)
			s.Clock.Advance(2 * time.Minute)
			second = s.SignUp(t, email)
			return s.Browser(t).Open(first.Link).ExpectAt("/newsletter/invalid"), first, second
		}

		tab, first, second := openFirstOfTwo(ana)
		sentAt := harness.TimeOf(t, s.Signups(t, ana)[1]["occurred_at"])
		expect.Text(t, tab.Body, "newer email", sentAt.Format("2 January 2006 at 15:04"))
		tab.FillIn(1, url.Values{"code": {first.Code}}).Expect(t, http.StatusUnprocessableEntity)
		expectPending(t, s, ana)
		tab.FillIn(1, url.Values{"code": {second.Code}}).ExpectAt("/newsletter/confirmed")
		expectConfirmed(t, s, ana)

		tab, _, second = openFirstOfTwo(ben)
		s.Clock.Advance(time.Minute)
		tab.Press().Expect(t, http.StatusAccepted)
		third := s.NextMail(t, ben)
		s.Browser(t).Open(second.Link).ExpectAt("/newsletter/invalid")
		s.Confirm(t, third.Link)
	})
}

func TestTimeInTheOutboxDoesNotEatALinksLife(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		greylist(t, s, ana, func() { s.Subscribe(t, ana).Expect(t, http.StatusAccepted) })
		s.Clock.Advance(greylisting)
		m := s.NextMail(t, ana)

		s.Clock.Advance(25 * time.Minute)
		s.Confirm(t, m.Link)
		s.ExpectMails(t, 1)
	})
}
