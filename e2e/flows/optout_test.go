package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestListAndGlobalOptOutsStayDistinct(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noLimits)
		s.join(t, ana, "weekly", "offers")
		ledger := []string{"opt_in weekly", "opt_in offers"}
		expectAfter := func(event string, global bool, want statuses) {
			t.Helper()
			ledger = append(ledger, event)
			s.expectConsent(t, ana, want, ledger...)
			expectFields(t, s.Subscriber(t, ana), object{"unsubscribed": global})
		}

		s.Leave(t, ana, "offers")
		s.expectNoChange(t, func() { s.Leave(t, ana, "offers") })
		expectAfter("opt_out offers", false, statuses{"weekly": "confirmed", "offers": "unsubscribed"})

		s.Leave(t, ana, "")
		s.expectNoChange(t, func() {
			s.Leave(t, ana, "")
			s.Leave(t, ana, "weekly")
		})
		m := s.signUp(t, ana, "offers")
		expectAfter("opt_out all", true, statuses{"weekly": "unsubscribed", "offers": "unsubscribed"})

		// A new double opt-in brings back only the list that it names.
		s.confirm(t, m)
		expectAfter("opt_in offers", false, statuses{"weekly": "unsubscribed", "offers": "confirmed"})

		expect.Equal(t, "the ledger in pages", s.readPages(t, s.subscriberPath(t, ana)+"/events?limit=2", "action"),
			[][]any{{"opt_in", "opt_in"}, {"opt_out", "opt_out"}, {"opt_in"}})
	})
}

func TestReaderWhoLeftComesBackOnlyByANewConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+noLimits)
		used := s.signUp(t, ana)
		openTab := s.browser(t).open(used.Link)
		openTab.press()
		s.Leave(t, ana, "weekly")

		fresh := s.signUp(t, ana)
		s.browser(t).open(used.Link).expectAt("/newsletter/invalid")
		openTab.press().expectAt("/newsletter/invalid")
		s.EnterCode(t, "newsletter", ana, used.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectConsent(t, ana, statuses{"weekly": "unsubscribed"}, "opt_in weekly", "opt_out weekly")

		s.confirm(t, fresh)
		s.expectConsent(t, ana, statuses{"weekly": "confirmed"}, "opt_in weekly", "opt_out weekly", "opt_in weekly")
	})
}

func TestOptOutCancelsTheSignupsItCovers(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers+noLimits)
		expectDead := func(m *mail) {
			t.Helper()
			s.browser(t).open(m.Link).expectAt("/newsletter/invalid")
			s.EnterCode(t, "newsletter", m.To, m.Code).Expect(t, http.StatusUnprocessableEntity)
		}

		forWeekly, forOffers := s.signUp(t, ana, "weekly"), s.signUp(t, ana, "offers")
		s.Leave(t, ana, "offers")
		expectDead(forOffers)
		s.confirm(t, forWeekly)
		s.expectConsent(t, ana, statuses{"weekly": "confirmed", "offers": "unsubscribed"}, "opt_out offers", "opt_in weekly")

		// Even a repeated opt-out cancels what came between, but never a verification.
		verification, _ := s.verify(t, "42", "key", ben)
		for range 2 {
			forWeekly, forOffers = s.signUp(t, ben, "weekly"), s.signUp(t, ben, "offers")
			s.Leave(t, ben, "")
			expectDead(forWeekly)
			expectDead(forOffers)
		}
		s.expectConsent(t, ben, statuses{"weekly": "unsubscribed", "offers": "unsubscribed"}, "opt_out all", "opt_out all")
		s.expectVerification(t, verification, "pending", nil)

		// Mail that still waits is not sent.
		mails := s.SMTP.Count()
		s.greylist(t, cy, func() { s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted) })
		s.Leave(t, cy, "")
		s.Clock.Advance(greylisting)
		s.expectMails(t, mails)
	})
}

func TestOptOutWinsARaceWithTheButton(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly+noLimits)
		s := replicas[0]
		for range 8 {
			tab := s.browser(t).open(s.signUp(t, ana).Link)
			expectStatuses(t, harness.AtOnce(2, func(i int) harness.Reply {
				if i == 0 {
					return tab.post(s)
				}
				return replicas[1].Call(t, "/v1/unsubscribes", object{"email": ana})
			}), map[int]int{http.StatusSeeOther: 1, http.StatusOK: 1})

			ledger := s.ledger(t, ana)
			expectFields(t, ledger[len(ledger)-1], object{"action": "opt_out"})
			expectFields(t, objects(s.Subscriber(t, ana)["subscriptions"])[0], object{"status": "unsubscribed"})
		}
	})
}

func TestOptOutIsRecordedForAnUnknownAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.expectNoChange(t, func() {
			expectProblem(t, s.LookUp(t, ana), http.StatusNotFound, "not_found")
			for _, path := range []string{unknownID, "nonsense", unknownID + "/events", unknownID + "/signups"} {
				expectProblem(t, s.Read(t, "/v1/subscribers/"+path), http.StatusNotFound, "not_found")
			}
		})

		s.Leave(t, ana, "")
		s.expectConsent(t, ana, statuses{}, "opt_out all")
		expectFields(t, s.Subscriber(t, ana), object{"unsubscribed": true})
		s.Leave(t, ben, "weekly")
		s.expectConsent(t, ben, statuses{"weekly": "unsubscribed"}, "opt_out weekly")
		expectFields(t, s.Subscriber(t, ben), object{"unsubscribed": false})
		s.expectMails(t, 0)
	})
}
