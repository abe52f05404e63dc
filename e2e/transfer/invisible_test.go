package transfer_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestInvisibleCharactersAroundAnAddressAreTrimmedOnEveryRoad(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		pasted := func(email string) string { return "\u202a" + email + "\u202c\u200b" }

		s.Subscribe(t, pasted(ana), "weekly").Expect(t, http.StatusAccepted)
		code := s.SMTP.Wait(t, ana).Code
		s.Drain(t)
		s.Post(t, "/api/newsletter/code", object{"email": pasted(ana), "code": code})
		s.imports(intoWeekly, "email,status\n"+pasted(ben)+",active\n"+pasted(cy)+",active\n")
		s.leave(object{"email": pasted(ben), "list": "weekly"})
		s.run("erase", pasted(cy))

		expect.Equal(t, "standing", s.standing("weekly", pasted(ana), ben), "confirmed unsubscribed")
		expect.NoText(t, s.everything(), "\u202a", "\u200b", cy)
	})
}
