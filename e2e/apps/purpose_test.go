package apps_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAChangeOfAddressHasItsOwnWordsAndTheCooldownKeepsItsLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(usual+"[verification]\ncooldown = \"1m\"\n"))
		ask := func(key string, body object) harness.Reply {
			return s.Call(t, verifications, body, "Idempotency-Key", key)
		}

		signup := s.StartVerification(t, "1", "a", ana)
		expect.Fields(t, s.Verification(t, signup), object{"purpose": "signup"})
		expect.Text(t, s.NextMail(t, ana).Subject, "Verify your email address")
		ask("a", object{"user_id": 1, "email": ana, "purpose": "signup"}).Expect(t, http.StatusCreated)
		ask("a", object{"user_id": 1, "email": ana, "purpose": "change_email"}).
			ExpectProblem(t, http.StatusUnprocessableEntity, "idempotency_key_reused")
		ask("b", object{"user_id": 1, "email": ana, "purpose": "login"}).ExpectBadField(t, "purpose")

		// Another address is not held up, so a typo can be corrected at once.
		change := object{"user_id": 1, "email": ben, "purpose": "change_email"}
		expect.Fields(t, ask("c", change).Expect(t, http.StatusCreated).JSON(t), object{"purpose": "change_email"})
		mail := s.NextMail(t, ben)
		expect.Text(t, mail.Subject, "Confirm your new email address")

		tooSoon := ask("d", change)
		tooSoon.ExpectProblem(t, http.StatusTooManyRequests, "cooldown")
		expect.Equal(t, "has Retry-After", tooSoon.Header.Get("Retry-After") != "", true)
		ask("c", change).Expect(t, http.StatusCreated)
		s.OpenLink(t, mail.Link).Says(http.StatusOK, "new address")

		pass(t, s, time.Minute)
		change["subscribe"] = object{"lists": []string{"weekly"}}
		ask("d", change).Expect(t, http.StatusCreated)
		mail = s.NextMail(t, ben)
		expect.Text(t, mail.Text, "new address of their account", harness.WeeklyWording)
		s.OpenLink(t, mail.Link).Says(http.StatusOK, "new address and subscribe").Press()
		s.ExpectMailed(t, ana, ben, ben)
	})
}
