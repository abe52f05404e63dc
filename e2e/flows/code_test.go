package flows_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestFiveWrongCodesEndTheCodeButNotTheLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly+noLimits)
		s := replicas[0]

		id, m := s.verify(t, "1", "key", ana)
		for range 4 {
			expectProblem(t, s.consumeCode(t, id, wrongCode(m)), http.StatusUnprocessableEntity, "wrong_code")
		}
		s.consumeCode(t, id, m.Code).Expect(t, http.StatusOK)

		id, m = s.verify(t, "2", "key", ben)
		guesses := harness.AtOnce(12, func(i int) harness.Reply { return replicas[i%2].consumeCode(t, id, wrongCode(m)) })
		expectStatuses(t, guesses, map[int]int{http.StatusUnprocessableEntity: 5, http.StatusTooManyRequests: 7})
		expectProblem(t, s.consumeCode(t, id, m.Code), http.StatusTooManyRequests, "too_many_tries")
		s.EnterCode(t, "verify", ben, m.Code).Expect(t, http.StatusUnprocessableEntity)
		s.consumeToken(t, tokenOf(t, m.Link)).Expect(t, http.StatusOK)

		m = s.signUp(t, cy)
		for i := range 5 {
			replicas[i%2].EnterCode(t, "newsletter", cy, wrongCode(m)).Expect(t, http.StatusUnprocessableEntity)
		}
		s.EnterCode(t, "newsletter", cy, m.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectPending(t, cy)
		s.confirm(t, m)
	})
}

func TestCodesTriedBeforeTheMailHasGoneCostNoTries(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		var id string
		s.greylist(t, ana, func() { id = idOf(t, s.Verify(t, "42", "key", ana)) })
		for range 6 {
			expectProblem(t, s.consumeCode(t, id, "123456"), http.StatusUnprocessableEntity, "wrong_code")
			s.EnterCode(t, "verify", ana, "123456").Expect(t, http.StatusUnprocessableEntity)
		}
		expectFields(t, s.verification(t, id), object{"status": "pending", "delivery": "queued"})

		s.Clock.Advance(greylisting)
		s.consumeCode(t, id, s.nextMail(t, ana).Code).Expect(t, http.StatusOK)
	})
}

func TestCodeConfirmsOnlyTheSignupItWasMailedFor(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+offers)
		forWeekly, forOffers := s.signUp(t, ana, "weekly"), s.signUp(t, ana, "offers")

		for range 2 {
			expectRedirect(t, s.EnterCode(t, "newsletter", ana, " "+forOffers.Code+" "), origin+"/newsletter/confirmed")
			s.expectConsent(t, ana, statuses{"weekly": "pending", "offers": "confirmed"}, "opt_in offers")
		}
		s.Clock.Advance(30 * time.Minute)
		s.EnterCode(t, "newsletter", ana, forWeekly.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectConsent(t, ana, statuses{"weekly": "pending", "offers": "confirmed"}, "opt_in offers")
	})
}

func TestAStrangersGuessesDoNotSpoilTheRetryOfAConsume(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		id, m := s.verify(t, "42", "key", ana)
		s.consumeCode(t, id, m.Code, "Idempotency-Key", "consume").Expect(t, http.StatusOK)
		for range 6 {
			s.EnterCode(t, "verify", ana, wrongCode(m)).Expect(t, http.StatusUnprocessableEntity)
		}
		s.consumeCode(t, id, m.Code, "Idempotency-Key", "consume").Expect(t, http.StatusOK)
	})
}

func TestAScriptOnAnAllowedSiteHearsThatItsCodeWorked(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const allowed = "https://www.example.org"
		s := start(t, db, `allowed_origins = ["`+allowed+`"]`+weekly)
		m := s.signUp(t, ana)
		reply := s.Post(t, "/api/newsletter/code", object{"email": ana, "code": m.Code}, "Origin", allowed).Expect(t, http.StatusOK)
		expect.Equal(t, "the allowed origin", reply.Header.Get("Access-Control-Allow-Origin"), allowed)
		expect.Text(t, reply.Body, origin+"/newsletter/confirmed")
		s.expectConfirmed(t, ana)
	})
}
