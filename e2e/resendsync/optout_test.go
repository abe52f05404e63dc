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
		s := start(t, db)
		s.haveJoined(ana, ben, cy)
		s.leave(ana, weekly)
		s.leave(ben, weekly)
		s.leave(ben, offers)
		s.leave(cy, everything)
		s.settle()

		s.expectOnly(ana, offers)
		s.expectOnly(ben)
		s.expectOnly(cy)
		for email, global := range map[string]bool{ana: false, ben: false, cy: true} {
			expect.Equal(s.t, "the global opt-out of "+email, s.subscriber(email).Unsubscribed, global)
			expect.Equal(s.t, "the flag of "+email, s.contact(email).Unsubscribed, global)
		}
		s.expectNone("segments after a global opt-out", s.contact(cy).Segments)
	})
}

func TestAnOptOutOfSomebodyUnknownReachesTheirContactAndMakesNone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: true}, Segments: []string{weekly.segment}}, ana, ben)
		s.leave(ana, weekly)
		s.leave(ben, everything)
		s.leave(cy, everything)
		s.settle()
		for _, email := range []string{ana, ben, cy} {
			s.expectOnly(email)
		}
		expect.Equal(s.t, "contacts", s.resend.ContactCount(), 2)
	})
}

func TestConfirmingAfterAGlobalOptOutRevivesOnlyThatList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		joined, byDefault := s.resend.CreateTopic(resendtest.Topic{}), s.resend.CreateTopic(resendtest.Topic{OptInByDefault: true})
		s.haveJoined(ana, ben)
		s.resend.JoinTopic(ana, joined)
		s.resend.JoinTopic(ben, joined)
		s.leave(ana, everything)
		s.resend.Unsubscribe(ben)
		s.later()

		s.join(ana, weekly)
		s.join(ben, weekly)
		s.settle()
		for _, email := range []string{ana, ben} {
			s.expectOnly(email, weekly)
			expect.Equal(s.t, email+" would get a topic joined before", s.resend.WouldSend(email, joined, ""), false)
			expect.Equal(s.t, email+" would get a topic by default", s.resend.WouldSend(email, byDefault, ""), false)
		}
	})
}

func TestAReaderWhoLeftReturnsOnlyByANewConfirmation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.join(ana, weekly)
		s.later()
		earlier := s.signUp(ana, offers)
		s.leave(ana, everything)
		s.later()
		expect.Equal(s.t, "a code from before the opt-out works", s.tryCode(ana, earlier), false)

		code := s.signUp(ana, weekly)
		s.later()
		s.expectOnly(ana)

		s.confirm(ana, code)
		s.settle()
		s.expectOnly(ana, weekly)
		expect.Equal(s.t, "the ledger", s.ledger(ana), []string{"opt_in weekly", "opt_out everything by api", "opt_in weekly"})
	})
}

// Creating a contact that exists would clear its flag.
func TestAnUnheardOptOutAtResendSurvivesASyncARetryAndABackfill(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{})
		s.resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, ana, ben, cy)
		s.Configure(t, unsynced)
		s.launch()
		s.join(cy, weekly)
		s.stop()
		s.Configure(t, configOf(weekly, offers))
		s.start()

		s.join(ana, weekly)
		s.settle()
		s.resend.Script(resendtest.ServerError().On("GET", "/contacts/*"))
		s.join(ben, weekly)
		s.settle()
		s.reconcileOnSchedule()

		expect.Equal(s.t, "faults not met", s.resend.ClearScript(), 0)
		expect.Equal(s.t, "a contact was created", slices.Contains(s.requestsSince(0), "POST /contacts"), false)
		for _, email := range []string{ana, ben, cy} {
			s.expectOnly(email)
			expect.Equal(s.t, "the flag of "+email, s.contact(email).Unsubscribed, true)
			expect.Equal(s.t, "the ledger of "+email, s.ledger(email), []string{"opt_in weekly", "opt_out everything by resend:read"})
		}

		s.join(ana, weekly)
		s.settle()
		s.expectOnly(ana, weekly)
	})
}

func TestAnOptOutBeatsASyncThatIsHeldAtAnyStep(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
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
					s.resend.CreateContacts(resendtest.Contact{}, email)
				}
				s.awaitStall(step.method, step.pattern, func() { s.join(email, weekly) })
				s.leave(email, left)
				from := s.resend.RequestCount()
				s.resend.Release()
				s.settle()
				s.expectOnly(email)
				expect.Equal(s.t, "an opt-in was written after the opt-out", slices.ContainsFunc(s.resend.Requests()[from:], isOptIn), false)
			}
		}
	})
}

func TestAnOptOutBeatsAnOptInThatLandsAfterIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const landing = 25 * time.Second
		s := start(t, db)
		s.loseWebhooks()
		s.resend.Script(resendtest.Drop().LandsAfter(landing).On("PATCH", "/contacts/*/topics"))
		s.awaitLog(syncFailed, func() { s.join(ana, weekly) })
		s.leave(ana, weekly)
		s.settle()
		s.advance(landing)
		s.expectOnly(ana)
	})
}

func TestAnOptOutIsRetriedEvenAfterRefusals(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		refusal := resendtest.Error(422, "validation_error", "No.").On("PATCH", "/contacts/*")
		s.resend.Script(refusal, refusal, refusal)
		s.leave(ana, everything)
		s.settle()
		expect.Equal(s.t, "faults not met", s.resend.ClearScript(), 0)
		s.expectOnly(ana)
	})
}
