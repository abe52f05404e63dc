package resendsync_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestListAndGlobalOptOutsStayDistinctAtResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben, cy)
		s.Leave(t, ana, weekly.key)
		s.Leave(t, ben, weekly.key)
		s.Leave(t, ben, offers.key)
		s.Leave(t, cy, "")
		settle(t, s)

		expectOnly(t, s, ana, offers)
		expectOnly(t, s, ben)
		expectOnly(t, s, cy)
		for email, global := range map[string]bool{ana: false, ben: false, cy: true} {
			expect.Equal(t, "the global opt-out of "+email, subscriberOf(t, s, email).Unsubscribed, global)
			expect.Equal(t, "the flag of "+email, contactOf(t, s, email).Unsubscribed, global)
		}
		expectNone(t, "segments after a global opt-out", contactOf(t, s, cy).Segments)
	})
}

func TestAnOptOutOfSomebodyUnknownReachesTheirContactAndMakesNone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, ana, ben)
		s.Leave(t, ana, weekly.key)
		s.Leave(t, ben, "")
		s.Leave(t, cy, "")
		settle(t, s)
		for _, email := range []string{ana, ben, cy} {
			expectOnly(t, s, email)
		}
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 2)
	})
}

func TestConfirmingAfterAGlobalOptOutRevivesOnlyThatList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		joined, byDefault := s.Resend.CreateTopic(resendtest.Topic{}), s.Resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		haveJoined(t, s, ana, ben)
		s.Resend.JoinTopic(ana, joined)
		s.Resend.JoinTopic(ben, joined)
		s.Leave(t, ana, "")
		s.Resend.Unsubscribe(ben)
		later(t, s)

		join(t, s, ana, weekly)
		join(t, s, ben, weekly)
		settle(t, s)
		for _, email := range []string{ana, ben} {
			expectOnly(t, s, email, weekly)
			expect.Equal(t, email+" would get a topic joined before", s.Resend.WouldSend(email, joined, ""), false)
			expect.Equal(t, email+" would get a topic by default", s.Resend.WouldSend(email, byDefault, ""), false)
		}
	})
}

func TestAReaderWhoLeftReturnsOnlyByANewConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		join(t, s, ana, weekly)
		later(t, s)
		earlier := signUp(t, s, ana, offers)
		s.Leave(t, ana, "")
		later(t, s)
		expect.Equal(t, "a code from before the opt-out works", s.TryCode(t, ana, earlier), false)

		code := signUp(t, s, ana, weekly)
		later(t, s)
		expectOnly(t, s, ana)

		s.ConfirmCode(t, ana, code)
		settle(t, s)
		expectOnly(t, s, ana, weekly)
		expect.Equal(t, "the ledger", ledgerOf(t, s, ana), []string{"opt_in weekly", "opt_out everything by api", "opt_in weekly"})
	})
}

// Creating a contact that exists would clear its flag.
func TestAnUnheardOptOutAtResendSurvivesASyncARetryAndABackfill(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, resendtest.Options{})
		s.Resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, ana, ben, cy)
		s.Configure(t, unsynced)
		launch(t, s)
		join(t, s, cy, weekly)
		stop(s)
		s.Configure(t, configOf(weekly, offers))
		launchAndReconcile(t, s)

		join(t, s, ana, weekly)
		settle(t, s)
		s.Resend.Script(resendtest.ServerError().On("GET", "/contacts/*"))
		join(t, s, ben, weekly)
		settle(t, s)
		reconcileOnSchedule(t, s)

		expect.Equal(t, "faults not met", s.Resend.ClearScript(), 0)
		expect.Equal(t, "a contact was created", slices.Contains(requestsSince(s, 0), "POST /contacts"), false)
		for _, email := range []string{ana, ben, cy} {
			expectOnly(t, s, email)
			expect.Equal(t, "the flag of "+email, contactOf(t, s, email).Unsubscribed, true)
			expect.Equal(t, "the ledger of "+email, ledgerOf(t, s, email), []string{"opt_in weekly", "opt_out everything by resend:read"})
		}

		join(t, s, ana, weekly)
		settle(t, s)
		expectOnly(t, s, ana, weekly)
	})
}

func TestAnOptOutBeatsASyncThatIsHeldAtAnyStep(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		for i, step := range []struct {
			method, pattern string
			exists          bool
		}{
			{"GET", "/contacts/*", true},
			{"POST", "/contacts", false},
			{"POST", "/contacts/*/segments/*", true},
			{"PATCH", "/contacts/*/topics", true},
		} {
			for _, left := range []list{weekly, everything} {
				email := fmt.Sprintf("step%d%s@example.org", i, left.key)
				if step.exists {
					s.Resend.CreateContacts(resendtest.Contact{}, email)
				}
				awaitStall(t, s, step.method, step.pattern, func() { join(t, s, email, weekly) })
				s.Leave(t, email, left.key)
				from := s.Resend.RequestCount()
				s.Resend.Release()
				settle(t, s)
				expectOnly(t, s, email)
				expect.Equal(t, "an opt-in was written after the opt-out", slices.ContainsFunc(s.Resend.Requests()[from:], isOptIn), false)
			}
		}
	})
}

func TestAnOptOutBeatsAnOptInThatLandsAfterIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const landing = 25 * time.Second
		s := startSynced(t, db)
		loseWebhooks(s)
		s.Resend.Script(resendtest.Drop().LandsAfter(landing).On("PATCH", "/contacts/*/topics"))
		awaitLog(t, s, syncFailed, func() { join(t, s, ana, weekly) })
		s.Leave(t, ana, weekly.key)
		settle(t, s)
		s.Advance(landing)
		expectOnly(t, s, ana)
	})
}

func TestAnOptOutIsRetriedEvenAfterRefusals(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		refusal := resendtest.Error(422, "validation_error", "No.").On("PATCH", "/contacts/*")
		s.Resend.Script(refusal, refusal, refusal)
		s.Leave(t, ana, "")
		settle(t, s)
		expect.Equal(t, "faults not met", s.Resend.ClearScript(), 0)
		expectOnly(t, s, ana)
	})
}
