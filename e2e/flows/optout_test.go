package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestListAndGlobalOptOutsStayDistinct(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoLimits))
		s.Join(t, ana, "weekly", "offers")
		ledger := []string{"opt_in weekly", "opt_in offers"}
		expectAfter := func(event string, global bool, want statuses) {
			t.Helper()
			ledger = append(ledger, event)
			expectConsent(t, s, ana, want, ledger...)
			expect.Fields(t, s.Subscriber(t, ana), object{"unsubscribed": global})
		}

		s.Leave(t, ana, "offers")
		expectNoChange(t, s, func() { s.Leave(t, ana, "offers") })
		expectAfter("opt_out offers", false, statuses{"weekly": "confirmed", "offers": "unsubscribed"})

		s.Leave(t, ana, "")
		expectNoChange(t, s, func() {
			s.Leave(t, ana, "")
			s.Leave(t, ana, "weekly")
		})
		m := s.SignUp(t, ana, "offers")
		expectAfter("opt_out all", true, statuses{"weekly": "unsubscribed", "offers": "unsubscribed"})

		// A new double opt-in brings back only the list that it names.
		s.Confirm(t, m.Link)
		expectAfter("opt_in offers", false, statuses{"weekly": "unsubscribed", "offers": "confirmed"})

		expect.Equal(t, "the ledger in pages", readPages(t, s, s.SubscriberPath(t, ana)+"/events?limit=2", "action"),
			[][]any{{"opt_in", "opt_in"}, {"opt_out", "opt_out"}, {"opt_in"}})
	})
}

func TestReaderWhoLeftComesBackOnlyByANewConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		used := s.SignUp(t, ana)
		openTab := s.Browser(t).Open(used.Link)
		openTab.Press()
		s.Leave(t, ana, "weekly")

		fresh := s.SignUp(t, ana)
		s.Browser(t).Open(used.Link).ExpectAt("/newsletter/invalid")
		openTab.Press().ExpectAt("/newsletter/invalid")
		s.EnterCode(t, "newsletter", ana, used.Code).Expect(t, http.StatusUnprocessableEntity)
		expectConsent(t, s, ana, statuses{"weekly": "unsubscribed"}, "opt_in weekly", "opt_out weekly")

		s.Confirm(t, fresh.Link)
		expectConsent(t, s, ana, statuses{"weekly": "confirmed"}, "opt_in weekly", "opt_out weekly", "opt_in weekly")
	})
}

func TestOptOutCancelsTheSignupsItCovers(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers+harness.NoLimits))
		expectDead := func(m *harness.Mail) {
			t.Helper()
			s.Browser(t).Open(m.Link).ExpectAt("/newsletter/invalid")
			s.EnterCode(t, "newsletter", m.To, m.Code).Expect(t, http.StatusUnprocessableEntity)
		}

		forWeekly, forOffers := s.SignUp(t, ana, "weekly"), s.SignUp(t, ana, "offers")
		s.Leave(t, ana, "offers")
		expectDead(forOffers)
		s.Confirm(t, forWeekly.Link)
		expectConsent(t, s, ana, statuses{"weekly": "confirmed", "offers": "unsubscribed"}, "opt_out offers", "opt_in weekly")

		// Even a repeated opt-out cancels what came between, but never a verification.
		verification, _ := verify(t, s, "42", "key", ben)
		for range 2 {
			forWeekly, forOffers = s.SignUp(t, ben, "weekly"), s.SignUp(t, ben, "offers")
			s.Leave(t, ben, "")
			expectDead(forWeekly)
			expectDead(forOffers)
		}
		expectConsent(t, s, ben, statuses{"weekly": "unsubscribed", "offers": "unsubscribed"}, "opt_out all", "opt_out all")
		s.ExpectVerification(t, verification, "pending", nil)

		// Mail that still waits is not sent.
		mails := s.SMTP.Count()
		greylist(t, s, cy, func() { s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted) })
		s.Leave(t, cy, "")
		s.Clock.Advance(greylisting)
		s.ExpectMails(t, mails)
	})
}

func TestOptOutWinsARaceWithTheButton(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		s := replicas[0]
		for range 8 {
			tab := s.Browser(t).Open(s.SignUp(t, ana).Link)
			expectStatuses(t, harness.AtOnce(2, func(i int) harness.Reply {
				if i == 0 {
					return tab.PostTo(s)
				}
				return replicas[1].Call(t, "/v1/unsubscribes", object{"email": ana})
			}), map[int]int{http.StatusSeeOther: 1, http.StatusOK: 1})

			ledger := s.Ledger(t, ana)
			expect.Fields(t, ledger[len(ledger)-1], object{"action": "opt_out"})
			expect.Fields(t, harness.Objects(s.Subscriber(t, ana)["subscriptions"])[0], object{"status": "unsubscribed"})
		}
	})
}

func TestOptOutIsRecordedForAnUnknownAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		expectNoChange(t, s, func() {
			s.LookUp(t, ana).ExpectProblem(t, http.StatusNotFound, "not_found")
			for _, path := range []string{unknownID, "nonsense", unknownID + "/events", unknownID + "/signups"} {
				s.Read(t, "/v1/subscribers/"+path).ExpectProblem(t, http.StatusNotFound, "not_found")
			}
		})

		s.Leave(t, ana, "")
		expectConsent(t, s, ana, statuses{}, "opt_out all")
		expect.Fields(t, s.Subscriber(t, ana), object{"unsubscribed": true})
		s.Leave(t, ben, "weekly")
		expectConsent(t, s, ben, statuses{"weekly": "unsubscribed"}, "opt_out weekly")
		expect.Fields(t, s.Subscriber(t, ben), object{"unsubscribed": false})
		s.ExpectMails(t, 0)
	})
}
