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
		s := launchAndReconcile(t, deploySynced(t, db, resendtest.Options{Unknowns: resendtest.Unknowns{IgnoreInlineTopics: true}}))
		s.Resend.CreateContacts(resendtest.Contact{}, ben)
		for email, requests := range map[string][]string{
			ana: {"GET /contacts/*", "POST /contacts", "PATCH /contacts/*/topics"},
			ben: {"GET /contacts/*", "GET /contacts/*/topics", "POST /contacts/*/segments/*", "PATCH /contacts/*/topics"},
		} {
			from := s.Resend.RequestCount()
			code := signUp(t, s, email, weekly)
			settle(t, s)
			expectNone(t, "requests for a pending reader", requestsSince(s, from))
			expectOnly(t, s, email)

			s.ConfirmCode(t, email, code)
			settle(t, s)
			expectOnly(t, s, email, weekly)
			expect.Equal(t, "requests for "+email, requestsSince(s, from), requests)
		}
	})
}

func TestJoiningAndLeavingAListKeepsTheRestOfAContact(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		joined, left := s.Resend.CreateTopic(resendtest.Topic{}), s.Resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		s.Resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		customers := s.Resend.CreateSegment("")
		s.Resend.CreateContacts(resendtest.Contact{FirstName: "Ana", Topics: map[string]bool{joined: true, left: false}, Segments: []string{customers}}, ana)
		want := contactOf(t, s, ana)

		join(t, s, ana, weekly)
		settle(t, s)
		want.Topics[weekly.topic], want.Segments = true, []string{customers, weekly.segment}
		expect.Equal(t, "the contact after joining", contactOf(t, s, ana), want)

		s.Leave(t, ana, weekly.key)
		settle(t, s)
		want.Topics[weekly.topic], want.Segments = false, []string{customers}
		expect.Equal(t, "the contact after leaving", contactOf(t, s, ana), want)
	})
}

func TestAStrangersSignupWritesNothingToResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben, cy)
		s.Leave(t, ben, weekly.key)
		s.Leave(t, cy, "")
		s.Resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, dee)
		later(t, s)

		from := s.Resend.RequestCount()
		for _, email := range []string{ana, "ANA@example.org", ben, cy, dee, eve} {
			signup := object{"email": email, "consent": true, "list": weekly.key, "first_name": "Stranger"}
			s.Post(t, "/api/newsletter/subscribe", signup).Expect(t, http.StatusAccepted)
		}
		settle(t, s)
		expectNone(t, "requests", requestsSince(s, from))
		reconcileOnSchedule(t, s)
		expectNone(t, "writes by reconciliation", writesSince(s, from))
		expectOnly(t, s, ana, weekly, offers)
		expectSinceJoining(t, s, ana)
		expectOnly(t, s, ben, offers)
		expectOnly(t, s, cy)
		expectOnly(t, s, dee)
	})
}

func TestAFailedOptInIsRetriedUntilItLands(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Resend.Script(resendtest.Drop().AfterEffect().On("POST", "/contacts"), resendtest.Locked().On("PATCH", "/contacts/*/topics"))
		join(t, s, ana, weekly)
		settle(t, s)
		expect.Equal(t, "faults not met", s.Resend.ClearScript(), 0)
		expectOnly(t, s, ana, weekly)
		expect.Equal(t, "the ledger", ledgerOf(t, s, ana), []string{"opt_in weekly"})
	})
}
