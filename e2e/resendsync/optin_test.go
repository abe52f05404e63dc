package resendsync_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestOnlyAConfirmationPutsAReaderInTheTopicAndSegmentInThreeRequests(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{IgnoreInlineTopics: true}}).start()
		s.resend.CreateContacts(resendtest.Contact{}, ben)
		for email, requests := range map[string][]string{
			ana: {"GET /contacts/*", "POST /contacts", "PATCH /contacts/*/topics"},
			ben: {"GET /contacts/*", "POST /contacts/*/segments/*", "PATCH /contacts/*/topics"},
		} {
			from := s.resend.RequestCount()
			code := s.signUp(email, weekly)
			s.settle()
			s.expectNone("requests for a pending reader", s.requestsSince(from))
			s.expectOnly(email)

			s.confirm(email, code)
			s.settle()
			s.expectOnly(email, weekly)
			expect.Equal(s.t, "requests for "+email, s.requestsSince(from), requests)
		}
	})
}

func TestJoiningAndLeavingAListKeepsTheRestOfAContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		joined, left := s.resend.CreateTopic(resendtest.Topic{}), s.resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		s.resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		customers := s.resend.CreateSegment("")
		s.resend.CreateContacts(resendtest.Contact{FirstName: "Ana", Topics: map[string]bool{joined: true, left: false}, Segments: []string{customers}}, ana)
		want := s.contact(ana)

		s.join(ana, weekly)
		s.settle()
		want.Topics[weekly.topic], want.Segments = true, []string{customers, weekly.segment}
		expect.Equal(s.t, "the contact after joining", s.contact(ana), want)

		s.leave(ana, weekly)
		s.settle()
		want.Topics[weekly.topic], want.Segments = false, []string{customers}
		expect.Equal(s.t, "the contact after leaving", s.contact(ana), want)
	})
}

func TestAStrangersSignupWritesNothingToResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben, cy)
		s.leave(ben, weekly)
		s.leave(cy, everything)
		s.resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, dee)
		s.later()

		from := s.resend.RequestCount()
		for _, email := range []string{ana, "ANA@example.org", ben, cy, dee, eve} {
			signup := object{"email": email, "consent": true, "list": weekly.key, "first_name": "Stranger"}
			s.Post(t, "/api/newsletter/subscribe", signup).Expect(t, http.StatusAccepted)
		}
		s.settle()
		s.expectNone("requests", s.requestsSince(from))
		s.reconcileOnSchedule()
		s.expectNone("writes by reconciliation", s.writesSince(from))
		s.expectOnly(ana, weekly, offers)
		s.expectSinceJoining(ana)
		s.expectOnly(ben, offers)
		s.expectOnly(cy)
		s.expectOnly(dee)
	})
}

func TestAFailedOptInIsRetriedUntilItLands(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.resend.Script(resendtest.Drop().AfterEffect().On("POST", "/contacts"), resendtest.Locked().On("PATCH", "/contacts/*/topics"))
		s.join(ana, weekly)
		s.settle()
		expect.Equal(s.t, "faults not met", s.resend.ClearScript(), 0)
		s.expectOnly(ana, weekly)
		expect.Equal(s.t, "the ledger", s.ledger(ana), []string{"opt_in weekly"})
	})
}
