package flows_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const unknownID = "01890000-0000-7000-8000-000000000000"

var unknownToken = strings.Repeat("A", 43)

func TestTokenOrCodeWorksOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly))
		s := replicas[0]
		byToken, toAna := verify(t, s, "1", "key", ana)
		byCode, toBen := verify(t, s, "2", "key", ben)
		for id, reply := range map[string]harness.Reply{
			byToken: s.ConsumeToken(t, harness.TokenOf(t, toAna.Link)),
			byCode:  s.ConsumeCode(t, byCode, toBen.Code),
		} {
			consumed := reply.Expect(t, http.StatusOK).JSON(t)
			expect.Fields(t, consumed, object{"id": id, "status": "consumed", "reason": nil})
			harness.TimeOf(t, consumed["consumed_at"])
			expect.Equal(t, "the attempt when read", s.Verification(t, id), consumed)
		}
		expectNoChange(t, s, func() {
			for id, m := range map[string]*harness.Mail{byToken: toAna, byCode: toBen} {
				replicas[1].ConsumeToken(t, harness.TokenOf(t, m.Link)).ExpectProblem(t, http.StatusConflict, "already_consumed")
				replicas[1].ConsumeCode(t, id, m.Code).ExpectProblem(t, http.StatusConflict, "already_consumed")
			}
		})

		id, m := verify(t, s, "3", "key", cy)
		token := harness.TokenOf(t, m.Link)
		expectStatuses(t, harness.AtOnce(16, func(i int) harness.Reply {
			if i < 8 {
				return replicas[i%2].ConsumeToken(t, token)
			}
			return replicas[i%2].ConsumeCode(t, id, m.Code)
		}), map[int]int{http.StatusOK: 1, http.StatusConflict: 15})
	})
}

func TestRetriedConsumeHearsOfItsSuccessAgain(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		_, toAna := verify(t, s, "1", "key", ana)
		id, toBen := verify(t, s, "2", "key", ben)
		byToken := func(key string) harness.Reply {
			return s.ConsumeToken(t, harness.TokenOf(t, toAna.Link), "Idempotency-Key", key)
		}
		byCode := func(key string) harness.Reply { return s.ConsumeCode(t, id, toBen.Code, "Idempotency-Key", key) }

		for _, consume := range []func(string) harness.Reply{byToken, byCode} {
			first := consume("mine").Expect(t, http.StatusOK)
			expectNoChange(t, s, func() {
				expectSameAnswer(t, "the retry", consume("mine"), first)
				consume("another").ExpectProblem(t, http.StatusConflict, "already_consumed")
				consume("").ExpectProblem(t, http.StatusConflict, "already_consumed")
			})
		}
		s.ConsumeCode(t, id, harness.WrongCode(toBen.Code), "Idempotency-Key", "mine").ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
		s.Clock.Advance(time.Hour)
		byToken("mine").Expect(t, http.StatusOK)
		byCode("mine").Expect(t, http.StatusOK)
	})
}

func TestExpiredAttemptIsNeverRevived(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		_, inTime := verify(t, s, "1", "key", ben)
		id, m := verify(t, s, "2", "key", ana)
		deadline := s.Verification(t, id)["expires_at"]

		s.Clock.Advance(28 * time.Minute)
		s.ConsumeToken(t, harness.TokenOf(t, inTime.Link)).Expect(t, http.StatusOK)
		expectReplayOf(t, s.Verify(t, "2", "key", ana), id)

		s.Clock.Advance(2 * time.Minute)
		s.ExpectVerification(t, id, "expired", "timeout")
		retry := s.Verify(t, "2", "key", ana)
		expectReplayOf(t, retry, id)
		expect.Fields(t, retry.JSON(t), object{"status": "expired", "reason": "timeout", "expires_at": deadline, "consumed_at": nil})
		s.ConsumeToken(t, harness.TokenOf(t, m.Link)).ExpectProblem(t, http.StatusGone, "expired")
		s.ConsumeCode(t, id, m.Code).ExpectProblem(t, http.StatusGone, "expired")
		s.EnterCode(t, "verify", ana, m.Code).Expect(t, http.StatusUnprocessableEntity)
		s.ExpectMails(t, 2)
	})
}

func TestConsumeThatWaitsPastTheDeadlineIsTooLate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		id, m := verify(t, s, "42", "key", ana)
		token := harness.TokenOf(t, m.Link)

		resume := stallCommands(t, s)
		answer := make(chan harness.Reply, 1)
		go func() { answer <- s.ConsumeToken(t, token) }()
		// These give the consume time to pass every check outside its transaction.
		for range 10 {
			s.ExpectVerification(t, id, "pending", nil)
		}
		s.Clock.Advance(30 * time.Minute)
		resume()

		(<-answer).ExpectProblem(t, http.StatusGone, "expired")
		s.ExpectVerification(t, id, "expired", "timeout")
	})
}

func TestUnknownOrForeignSecretsConsumeNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		id, verification := verify(t, s, "42", "key", ana)
		signup := s.SignUp(t, ana)
		signupID := s.Signups(t, ana)[0]["attempt"].(object)["id"].(string)

		expectNoChange(t, s, func() {
			for _, token := range []string{unknownToken, harness.TokenOf(t, verification.Link)[:42], id, harness.TokenOf(t, signup.Link)} {
				s.ConsumeToken(t, token).ExpectProblem(t, http.StatusNotFound, "not_found")
			}
			for _, other := range []string{unknownID, "nonsense", signupID} {
				s.ConsumeCode(t, other, signup.Code).ExpectProblem(t, http.StatusNotFound, "not_found")
				s.Read(t, verificationsPath+"/"+other).ExpectProblem(t, http.StatusNotFound, "not_found")
			}
			s.Browser(t).Open(harness.Origin + "/api/verify/confirm?token=" + harness.TokenOf(t, signup.Link)).ExpectAt("/verify/invalid")
			s.Browser(t).Open(harness.Origin + "/api/newsletter/confirm?token=" + harness.TokenOf(t, verification.Link)).ExpectAt("/newsletter/invalid")
		})
		s.EnterCode(t, "verify", ana, signup.Code).Expect(t, http.StatusUnprocessableEntity)
		s.EnterCode(t, "newsletter", ana, verification.Code).Expect(t, http.StatusUnprocessableEntity)
		s.ExpectVerification(t, id, "pending", nil)
		expectPending(t, s, ana)
	})
}

func TestUndeliverableVerificationExpiresVisibly(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		s.SMTP.RefuseRecipient(ana, "550 5.1.1 User unknown")
		id := s.Verify(t, "42", "key", ana).ID(t)
		s.ExpectMails(t, 0)
		expect.Fields(t, s.Verification(t, id), object{"status": "expired", "reason": "undeliverable", "delivery": "failed"})
	})
}
