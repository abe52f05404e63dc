package delivery_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// Resend does not say whether a refusal uses up its key, so each test runs both ways.
func eitherWay(t *testing.T, test func(t *testing.T, d viaResend)) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		for name, usesKey := range map[string]bool{"refusal frees the key": false, "refusal uses the key": true} {
			t.Run(name, func(t *testing.T) { test(t, deployResend(t, db, resendtest.Options{RefusalUsesKey: usesKey})) })
		}
	})
}

func awaitPause(t *testing.T, r *harness.Replica, id, cause string) {
	t.Helper()
	var attempt harness.Object
	harness.Eventually(t, "the mail shows as paused", func() bool {
		attempt = verification(t, r, id)
		return attempt["delivery"] == "paused"
	})
	expectFields(t, attempt, "status", "pending")
	expectProblem(t, attempt, cause)
}

func TestSpentQuotaPausesMailUntilItIsRaised(t *testing.T) {
	eitherWay(t, func(t *testing.T, d viaResend) {
		d.fake.SetQuotas(1, 0)
		r := d.Start(t)
		subscribe(t, r, ana)
		d.Drain(t)
		refused := verify(t, r, ben)
		awaitPause(t, r, refused, "daily quota")
		awaitPause(t, r, verify(t, r, cy), "daily quota")

		d.fake.SetQuotas(0, 0)
		d.expectOneEach(t, ana, ben, cy)
		expectFields(t, verification(t, r, refused), "delivery", "sent")
	})
}

func TestUnverifiedSenderPausesMailUntilTheSettingIsMended(t *testing.T) {
	eitherWay(t, func(t *testing.T, d viaResend) {
		d.fake.SetDomains("mail.example.org")
		r := d.Start(t)
		awaitPause(t, r, verify(t, r, ana), "ASSENT_FROM")
		r.Stop()

		d.Env["ASSENT_FROM"] = "news@mail.example.org"
		d.Start(t)
		d.expectOneEach(t, ana)
	})
}

func TestRevokedKeyPausesMailUntilTheSettingIsMended(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const newKey = "re_fake_replacement"
		d := deployResend(t, db, resendtest.Options{APIKey: newKey})
		r := d.Start(t)
		awaitPause(t, r, verify(t, r, ana), "ASSENT_RESEND_API_KEY")
		r.Stop()

		d.Env["ASSENT_RESEND_API_KEY"] = newKey
		d.Start(t)
		d.expectOneEach(t, ana)
	})
}
