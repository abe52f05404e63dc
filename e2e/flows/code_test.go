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
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		s := replicas[0]

		id, m := verify(t, s, "1", "key", ana)
		for range 4 {
			s.ConsumeCode(t, id, harness.WrongCode(m.Code)).ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
		}
		s.ConsumeCode(t, id, m.Code).Expect(t, http.StatusOK)

		id, m = verify(t, s, "2", "key", ben)
		guesses := harness.AtOnce(12, func(i int) harness.Reply { return replicas[i%2].ConsumeCode(t, id, harness.WrongCode(m.Code)) })
		expectStatuses(t, guesses, map[int]int{http.StatusUnprocessableEntity: 5, http.StatusTooManyRequests: 7})
		s.ConsumeCode(t, id, m.Code).ExpectProblem(t, http.StatusTooManyRequests, "too_many_tries")
		s.EnterCode(t, "verify", ben, m.Code).Expect(t, http.StatusUnprocessableEntity)
		s.ConsumeToken(t, harness.TokenOf(t, m.Link)).Expect(t, http.StatusOK)

		m = s.SignUp(t, cy)
		for i := range 5 {
			replicas[i%2].EnterCode(t, "newsletter", cy, harness.WrongCode(m.Code)).Expect(t, http.StatusUnprocessableEntity)
		}
		s.EnterCode(t, "newsletter", cy, m.Code).Expect(t, http.StatusUnprocessableEntity)
		expectPending(t, s, cy)
		s.Confirm(t, m.Link)
	})
}

func TestCodesTriedBeforeTheMailHasGoneCostNoTries(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		var id string
		greylist(t, s, ana, func() { id = s.Verify(t, "42", "key", ana).ID(t) })
		for range 6 {
			s.ConsumeCode(t, id, "123456").ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
			s.EnterCode(t, "verify", ana, "123456").Expect(t, http.StatusUnprocessableEntity)
		}
		expect.Fields(t, s.Verification(t, id), object{"status": "pending", "delivery": "queued"})

		s.Clock.Advance(greylisting)
		s.ConsumeCode(t, id, s.NextMail(t, ana).Code).Expect(t, http.StatusOK)
	})
}

func TestCodeConfirmsOnlyTheSignupItWasMailedFor(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers))
		forWeekly, forOffers := s.SignUp(t, ana, "weekly"), s.SignUp(t, ana, "offers")

		for range 2 {
			expectRedirect(t, s.EnterCode(t, "newsletter", ana, " "+forOffers.Code+" "), harness.Origin+"/newsletter/confirmed")
			expectConsent(t, s, ana, statuses{"weekly": "pending", "offers": "confirmed"}, "opt_in offers")
		}
		s.Clock.Advance(30 * time.Minute)
		s.EnterCode(t, "newsletter", ana, forWeekly.Code).Expect(t, http.StatusUnprocessableEntity)
		expectConsent(t, s, ana, statuses{"weekly": "pending", "offers": "confirmed"}, "opt_in offers")
	})
}

func TestAStrangersGuessesDoNotSpoilTheRetryOfAConsume(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		id, m := verify(t, s, "42", "key", ana)
		s.ConsumeCode(t, id, m.Code, "Idempotency-Key", "consume").Expect(t, http.StatusOK)
		for range 6 {
			s.EnterCode(t, "verify", ana, harness.WrongCode(m.Code)).Expect(t, http.StatusUnprocessableEntity)
		}
		s.ConsumeCode(t, id, m.Code, "Idempotency-Key", "consume").Expect(t, http.StatusOK)
	})
}

func TestAScriptOnAnAllowedSiteHearsThatItsCodeWorked(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const allowed = "https://www.example.org"
		s := harness.Start(t, db, harness.Public(`allowed_origins = ["`+allowed+`"]`+harness.Weekly))
		m := s.SignUp(t, ana)
		reply := s.Post(t, "/api/newsletter/code", object{"email": ana, "code": m.Code}, "Origin", allowed).Expect(t, http.StatusOK)
		expect.Equal(t, "the allowed origin", reply.Header.Get("Access-Control-Allow-Origin"), allowed)
		expect.Text(t, reply.Body, harness.Origin+"/newsletter/confirmed")
		expectConfirmed(t, s, ana)
	})
}
