package binary_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestKeyRotationKeepsWaitingMailAndSentLinks(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		s := serve(t, d)
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		d.Drain(t)
		d.SMTP.RefuseSender("421 4.3.2 Service not available")
		s.Subscribe(t, ben).Expect(t, http.StatusAccepted)
		s.terminate(t)

		d.Env["ASSENT_SECRET_KEY"] = otherKey + "," + harness.SecretKey
		s = serve(t, d)
		s.terminate(t)
		s.expectUnsaid(t, otherKey, harness.SecretKey)

		d.Env["ASSENT_SECRET_KEY"] = harness.SecretKey
		expectRefusal(t, d, "ASSENT_SECRET_KEY")

		d.Env["ASSENT_SECRET_KEY"] = otherKey
		d.SMTP.RefuseSender("")
		s = serve(t, d)
		s.confirm(t, d.SMTP.Wait(t, ana).Link)
		s.confirm(t, d.SMTP.Wait(t, ben).Link)
	})
}
