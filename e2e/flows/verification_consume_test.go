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
		replicas := startTwo(t, db, weekly)
		s := replicas[0]
		byToken, toAna := s.verify(t, "1", "key", ana)
		byCode, toBen := s.verify(t, "2", "key", ben)
		for id, reply := range map[string]harness.Reply{
			byToken: s.consumeToken(t, tokenOf(t, toAna.Link)),
			byCode:  s.consumeCode(t, byCode, toBen.Code),
		} {
			consumed := reply.Expect(t, http.StatusOK).JSON(t)
			expectFields(t, consumed, object{"id": id, "status": "consumed", "reason": nil})
			harness.TimeOf(t, consumed["consumed_at"])
			expect.Equal(t, "the attempt when read", s.verification(t, id), consumed)
		}
		s.expectNoChange(t, func() {
			for id, m := range map[string]*mail{byToken: toAna, byCode: toBen} {
				expectProblem(t, replicas[1].consumeToken(t, tokenOf(t, m.Link)), http.StatusConflict, "already_consumed")
				expectProblem(t, replicas[1].consumeCode(t, id, m.Code), http.StatusConflict, "already_consumed")
			}
		})

		id, m := s.verify(t, "3", "key", cy)
		token := tokenOf(t, m.Link)
		expectStatuses(t, harness.AtOnce(16, func(i int) harness.Reply {
			if i < 8 {
				return replicas[i%2].consumeToken(t, token)
			}
			return replicas[i%2].consumeCode(t, id, m.Code)
		}), map[int]int{http.StatusOK: 1, http.StatusConflict: 15})
	})
}

func TestRetriedConsumeHearsOfItsSuccessAgain(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		_, toAna := s.verify(t, "1", "key", ana)
		id, toBen := s.verify(t, "2", "key", ben)
		byToken := func(key string) harness.Reply {
			return s.consumeToken(t, tokenOf(t, toAna.Link), "Idempotency-Key", key)
		}
		byCode := func(key string) harness.Reply { return s.consumeCode(t, id, toBen.Code, "Idempotency-Key", key) }

		for _, consume := range []func(string) harness.Reply{byToken, byCode} {
			first := consume("mine").Expect(t, http.StatusOK)
			s.expectNoChange(t, func() {
				expectSameAnswer(t, "the retry", consume("mine"), first)
				expectProblem(t, consume("another"), http.StatusConflict, "already_consumed")
				expectProblem(t, consume(""), http.StatusConflict, "already_consumed")
			})
		}
		expectProblem(t, s.consumeCode(t, id, wrongCode(toBen), "Idempotency-Key", "mine"), http.StatusUnprocessableEntity, "wrong_code")
		s.Clock.Advance(time.Hour)
		byToken("mine").Expect(t, http.StatusOK)
		byCode("mine").Expect(t, http.StatusOK)
	})
}

func TestExpiredAttemptIsNeverRevived(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		_, inTime := s.verify(t, "1", "key", ben)
		id, m := s.verify(t, "2", "key", ana)
		deadline := s.verification(t, id)["expires_at"]

		s.Clock.Advance(28 * time.Minute)
		s.consumeToken(t, tokenOf(t, inTime.Link)).Expect(t, http.StatusOK)
		expectReplayOf(t, s.Verify(t, "2", "key", ana), id)

		s.Clock.Advance(2 * time.Minute)
		s.expectVerification(t, id, "expired", "timeout")
		retry := s.Verify(t, "2", "key", ana)
		expectReplayOf(t, retry, id)
		expectFields(t, retry.JSON(t), object{"status": "expired", "reason": "timeout", "expires_at": deadline, "consumed_at": nil})
		expectProblem(t, s.consumeToken(t, tokenOf(t, m.Link)), http.StatusGone, "expired")
		expectProblem(t, s.consumeCode(t, id, m.Code), http.StatusGone, "expired")
		s.EnterCode(t, "verify", ana, m.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectMails(t, 2)
	})
}

func TestConsumeThatWaitsPastTheDeadlineIsTooLate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		id, m := s.verify(t, "42", "key", ana)
		token := tokenOf(t, m.Link)

		resume := s.stallCommands(t)
		answer := make(chan harness.Reply, 1)
		go func() { answer <- s.consumeToken(t, token) }()
		// These give the consume time to pass every check outside its transaction.
		for range 10 {
			s.expectVerification(t, id, "pending", nil)
		}
		s.Clock.Advance(30 * time.Minute)
		resume()

		expectProblem(t, <-answer, http.StatusGone, "expired")
		s.expectVerification(t, id, "expired", "timeout")
	})
}

func TestUnknownOrForeignSecretsConsumeNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		id, verification := s.verify(t, "42", "key", ana)
		signup := s.signUp(t, ana)
		signupID := s.signups(t, ana)[0]["attempt"].(object)["id"].(string)

		s.expectNoChange(t, func() {
			for _, token := range []string{unknownToken, tokenOf(t, verification.Link)[:42], id, tokenOf(t, signup.Link)} {
				expectProblem(t, s.consumeToken(t, token), http.StatusNotFound, "not_found")
			}
			for _, other := range []string{unknownID, "nonsense", signupID} {
				expectProblem(t, s.consumeCode(t, other, signup.Code), http.StatusNotFound, "not_found")
				expectProblem(t, s.Read(t, verificationsPath+"/"+other), http.StatusNotFound, "not_found")
			}
			s.browser(t).open(origin + "/api/verify/confirm?token=" + tokenOf(t, signup.Link)).expectAt("/verify/invalid")
			s.browser(t).open(origin + "/api/newsletter/confirm?token=" + tokenOf(t, verification.Link)).expectAt("/newsletter/invalid")
		})
		s.EnterCode(t, "verify", ana, signup.Code).Expect(t, http.StatusUnprocessableEntity)
		s.EnterCode(t, "newsletter", ana, verification.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectVerification(t, id, "pending", nil)
		s.expectPending(t, ana)
	})
}

func TestUndeliverableVerificationExpiresVisibly(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.SMTP.RefuseRecipient(ana, "550 5.1.1 User unknown")
		id := idOf(t, s.Verify(t, "42", "key", ana))
		s.expectMails(t, 0)
		expectFields(t, s.verification(t, id), object{"status": "expired", "reason": "undeliverable", "delivery": "failed"})
	})
}
