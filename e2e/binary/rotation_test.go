package binary_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestKeyRotationLosesNothingThatWasMadeUnderTheOldKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const leaver, erased, coded = "leaver@example.org", "erased@example.org", "coded@example.org"
		d := deploy(t, db)
		s := serve(t, d)
		for _, email := range []string{ana, leaver, erased} {
			s.Subscribe(t, email).Expect(t, http.StatusAccepted)
		}
		verification := s.Verify(t, "42", "first", coded).Expect(t, http.StatusCreated).JSON(t)["id"].(string)
		s.Confirm(t, d.SMTP.Wait(t, leaver).Link)
		s.Confirm(t, d.SMTP.Wait(t, erased).Link)
		d.Drain(t)
		subscription := func() harness.Object {
			return s.Subscriber(t, leaver)["subscriptions"].([]any)[0].(harness.Object)
		}
		unsubscribeURL := subscription()["unsubscribe_url"].(string)
		s.Call(t, "/v1/erasures", harness.Object{"email": erased, "keep": "proof"}).Expect(t, http.StatusOK)
		keys := launch(t, t.TempDir(), d.Env, "keys", "create", "shop", "--scope", "read")
		keys.expectExit(t, 0)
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
		s.Confirm(t, d.SMTP.Wait(t, ana).Link)
		s.Confirm(t, d.SMTP.Wait(t, ben).Link)
		s.Call(t, "/v1/email-verifications/"+verification+"/consume", harness.Object{"code": d.SMTP.Wait(t, coded).Code}).Expect(t, http.StatusOK)
		s.Do(t, http.MethodPost, unsubscribeURL, "List-Unsubscribe=One-Click", "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusOK)
		if status := subscription()["status"]; status != "unsubscribed" {
			t.Errorf("after the old unsubscribe URL, the reader is %v", status)
		}
		// Only the fingerprint leads from the address to the proof, and only the data key opens that.
		proof := s.Post(t, "/v1/proofs/lookup", harness.Object{"email": erased}, "Authorization", "Bearer "+strings.TrimSpace(keys.stdout.String()))
		if !strings.Contains(proof.Expect(t, http.StatusOK).Body, `"opt_in"`) {
			t.Errorf("the kept proof is %s", proof.Body)
		}
	})
}

func TestReplicasOnTheOldAndTheNewKeyWorkTogether(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.Postgres)
	old := serve(t, d)
	d.Env["ASSENT_SECRET_KEY"] = otherKey + "," + harness.SecretKey
	rotated := serve(t, d)

	old.Subscribe(t, ana).Expect(t, http.StatusAccepted)
	rotated.Subscribe(t, ben).Expect(t, http.StatusAccepted)
	rotated.Confirm(t, d.SMTP.Wait(t, ana).Link)
	old.Confirm(t, d.SMTP.Wait(t, ben).Link)
}
