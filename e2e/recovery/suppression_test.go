package recovery_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func (s *site) complains(email string) {
	s.t.Helper()
	now := s.Clock.Now()
	webhook := resendtest.Webhook{ID: "msg_" + email, Body: fmt.Appendf(nil,
		`{"type": "email.complained", "created_at": %q, "data": {"email_id": "1", "to": [%q]}}`, now.Format(time.RFC3339Nano), email)}
	var headers []string
	for name, values := range webhook.Header(now) {
		headers = append(headers, name, values[0])
	}
	s.Do(s.t, http.MethodPost, "/webhooks/resend", string(webhook.Body), headers...).Expect(s.t, http.StatusOK)
}

func TestTheSuppressionOfAnErasedAddressSurvivesARestore(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db)
		s.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = resendtest.WebhookSecret
		s.start()
		erase := func(email, keep string) {
			s.Call(t, "/v1/erasures", object{"email": email, "keep": keep}).Expect(t, http.StatusOK)
		}
		for _, email := range []string{ana, ben, cy, dee, fay} {
			s.join(email, "weekly")
		}
		s.complains(ana)
		s.complains(fay)
		s.Call(t, "/v1/suppressions/lift", object{"email": fay, "reason": "A slip."}).Expect(t, http.StatusOK)
		s.backUp()

		s.join(eve, "weekly") // the backup has never heard of her
		for _, email := range []string{ben, dee, eve} {
			s.complains(email)
		}
		for _, email := range []string{ana, ben, cy, eve, fay} {
			erase(email, "fingerprint")
		}
		erase(dee, "nothing")
		s.complains(cy)
		s.restore()

		s.run("assent restore finish --log assent.log*", 0, "is finished")
		s.start().expectStanding("weekly", map[string]string{
			ana: "suppressed", ben: "suppressed", cy: "suppressed", eve: "suppressed", dee: "not_subscribed", fay: "not_subscribed",
		})
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)
	})
}
