package transfer_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestInvisibleCharactersAroundAnAddressAreTrimmedOnEveryRoad(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		pasted := func(email string) string { return "\u202a" + email + "\u202c\u200b" }

		s.Subscribe(t, pasted(ana), "weekly").Expect(t, http.StatusAccepted)
		code := s.SMTP.Wait(t, ana).Code
		s.Drain(t)
		s.Post(t, "/api/newsletter/code", object{"email": pasted(ana), "code": code})
		imports(t, s, intoWeekly, "email,status\n"+pasted(ben)+",active\n"+pasted(cy)+",active\n")
		leave(t, s, object{"email": pasted(ben), "list": "weekly"})
		program.Output(t, s.Env, "erase", pasted(cy))

		expect.Equal(t, "standing", eligibility(t, s, "weekly", pasted(ana), ben), "confirmed unsubscribed")
		expect.NoText(t, bothExports(t, s), "\u202a", "\u200b", cy)
	})
}
