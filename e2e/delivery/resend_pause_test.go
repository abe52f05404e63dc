package delivery_test

import (
	"bytes"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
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
		attempt = r.Verification(t, id)
		return attempt["delivery"] == "paused"
	})
	expect.Fields(t, attempt, harness.Object{"status": "pending"})
	expectProblem(t, attempt, cause)
}

func TestSpentQuotaPausesMailUntilItIsRaised(t *testing.T) {
	eitherWay(t, func(t *testing.T, d viaResend) {
		d.Resend.SetQuotas(1, 0)
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)
		refused := r.StartVerification(t, ben, "first", ben)
		awaitPause(t, r, refused, "daily quota")
		awaitPause(t, r, r.StartVerification(t, cy, "first", cy), "daily quota")

		d.Resend.SetQuotas(0, 0)
		d.expectOneEach(t, ana, ben, cy)
		expect.Fields(t, r.Verification(t, refused), harness.Object{"delivery": "sent"})
	})
}

func TestUnverifiedSenderPausesMailUntilTheSettingIsMended(t *testing.T) {
	eitherWay(t, func(t *testing.T, d viaResend) {
		d.Resend.SetDomains("mail.example.org")
		r := d.Start(t)
		awaitPause(t, r, r.StartVerification(t, ana, "first", ana), "ASSENT_FROM")
		d.awaitRequests(t, 3)
		r.Stop()
		requests := d.Resend.Requests()
		for _, retry := range requests[1:3] {
			if retry.Key != requests[0].Key || !bytes.Equal(retry.Body, requests[0].Body) {
				t.Errorf("a retry went under key %q, and the first try under %q", retry.Key, requests[0].Key)
			}
		}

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
		awaitPause(t, r, r.StartVerification(t, ana, "first", ana), "ASSENT_RESEND_API_KEY")
		r.Stop()

		d.Env["ASSENT_RESEND_API_KEY"] = newKey
		d.Start(t)
		d.expectOneEach(t, ana)
	})
}
