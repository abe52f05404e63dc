package operations_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestWhatOnlyThePagesSeeIsCounted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, "trusted_proxies = [\"127.0.0.1\"]\n[limits]\nip_per_minute = 1\nsurge_per_hour = 1\n")
		signUp := func(body object, ip string, status int) func() {
			return func() { s.Post(t, "/api/newsletter/subscribe", body, "X-Forwarded-For", ip).Expect(t, status) }
		}
		s.expectMoves(series{signups: 1, accepted: 1}, signUp(object{"email": ana, "consent": true}, "203.0.113.1", http.StatusAccepted))
		s.expectMoves(series{throttled("ip_limit"): 1}, signUp(object{"email": ben, "consent": true}, "203.0.113.1", http.StatusTooManyRequests))
		s.expectMoves(series{"assent_signups_challenged_total": 1}, signUp(object{"email": ben, "consent": true}, "203.0.113.2", http.StatusPreconditionRequired))
		s.expectMoves(series{
			`assent_confirm_pages_shown_total{flow="newsletter"}`: 1, `assent_confirmations_total{flow="newsletter",method="link"}`: 1, timedConfirms: 1,
		}, func() { s.Confirm(t, s.SMTP.Wait(t, ana).Link) })
		s.expectMoves(series{skipped("honeypot"): 1}, signUp(object{"email": cy, "consent": true, "website": "x"}, "203.0.113.3", http.StatusAccepted))
	})
}
