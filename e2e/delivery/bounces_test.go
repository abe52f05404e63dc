package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func postmarkRecord(kind, email string, at time.Time) string {
	return fmt.Sprintf(`{"RecordType": "Bounce", "Type": %q, "MessageID": "1", "Email": %q, "BouncedAt": %q}`,
		kind, email, at.Format(time.RFC3339Nano))
}

func TestRelaysReportDeliveriesBouncesAndComplaints(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(unthrottled+harness.Weekly))
		newKey := func(scope string) string {
			return strings.TrimSpace(program.Output(t, s.Env, "keys", "create", scope, "--scope", scope))
		}
		key, readKey := newKey("bounces"), newKey("read")
		post := func(relay, body string) { s.PostAsRelay(t, relay, key, body).Expect(t, http.StatusOK) }
		lift := func(email string) {
			s.Call(t, "/v1/suppressions/lift", harness.Object{"email": email, "reason": "Mended."}).Expect(t, http.StatusOK)
		}

		for relay, body := range map[string]struct{ header, format string }{
			"ses": {"X-Entity-Ref-ID", `{"eventType": "Delivery", "delivery": {"recipients": ["Reader <%s>"]},
				"mail": {"headers": [{"name": "X-Entity-Ref-ID", "value": %q}]}}`},
			"postmark": {"X-PM-Metadata-assent-id", `{"RecordType": "Delivery", "Recipient": %q, "Metadata": {"assent-id": %q}}`},
			"mailgun": {"Message-ID", `{"event-data": {"event": "delivered", "recipient": %q,
				"message": {"headers": {"message-id": %q}}}}`},
		} {
			email := relay + "@example.org"
			s.SubscribeAll(t, email)
			id := s.SMTP.Wait(t, email).Header.Get(body.header)
			s.Drain(t)
			post(relay, fmt.Sprintf(body.format, email, "a newsletter"))
			expect.Fields(t, lastSignup(t, s, email), harness.Object{"delivery": "sent"})
			post(relay, fmt.Sprintf(body.format, email, id))
			expect.Fields(t, lastSignup(t, s, email), harness.Object{"delivery": "delivered"})
		}

		s.ImportAs(t, "weekly", "confirmed", ana, ben)
		earlier := s.Clock.Now()
		bounce := postmarkRecord("HardBounce", ana, earlier)
		for _, wrong := range []string{"", "wrong", readKey} {
			reply := s.PostAsRelay(t, "postmark", wrong, bounce).Expect(t, http.StatusUnauthorized)
			expect.Text(t, reply.Header.Get("WWW-Authenticate"), "Basic realm=")
		}
		s.PostAsRelay(t, "postmark", key, bounce+strings.Repeat(" ", 1<<20)).Expect(t, http.StatusRequestEntityTooLarge)
		s.PostAsRelay(t, "postmark", key, bounce[:len(bounce)-1]).Expect(t, http.StatusUnprocessableEntity)
		post("postmark", postmarkRecord("SoftBounce", ana, earlier))
		post("postmark", postmarkRecord("Novel", ana, earlier))
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed"})

		// The relay's clock is ahead for ben, so only the webhook's ID shows that it is a repeat.
		complaint := postmarkRecord("SpamComplaint", ben, earlier.Add(time.Hour))
		post("postmark", bounce)
		post("postmark", complaint)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "suppressed", ben: "suppressed"})
		expect.Text(t, fmt.Sprint(s.Ledger(t, ben)), "postmark:complaint")
		lift(ana)
		lift(ben)
		post("postmark", postmarkRecord("HardBounce", ana, earlier.Add(-time.Second)))
		post("postmark", complaint)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", ben: "unsubscribed_globally"})
		s.Erase(t, harness.Object{"email": ana, "keep": "nothing"})
		post("postmark", bounce)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "not_subscribed"})

		const stranger = "stranger@example.org"
		post("postmark", postmarkRecord("HardBounce", cy, earlier))
		for range 2 {
			reply := s.Post(t, "/v1/suppressions", harness.Object{"email": stranger, "reason": "complaint"}, "Authorization", "Bearer "+key)
			expect.Equal(t, "the answer", reply.Expect(t, http.StatusOK).JSON(t), harness.Object{"email": stranger, "reason": "complaint"})
		}
		s.Call(t, "/v1/suppressions", harness.Object{"email": ana, "reason": "soft"}).ExpectBadField(t, "reason")
		s.Call(t, "/v1/suppressions", harness.Object{"email": "ana", "reason": "bounce"}).Expect(t, http.StatusUnprocessableEntity)
		s.SubscribeAll(t, cy, stranger)
		s.ImportAs(t, "weekly", "confirmed", cy, stranger)
		s.ExpectEligibility(t, "weekly", map[string]string{cy: "suppressed", stranger: "suppressed"})
		expect.NoText(t, strings.Join(s.Dump(t), "\n"), cy, stranger)
		lift(cy)
		s.Join(t, cy, "weekly")
	})
}

func TestARelaysOwnRefusalIsABounceUnlessItRefusesEverybody(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(unthrottled+harness.Weekly))
		refuse := func(email, reply string, want any) {
			t.Helper()
			s.SMTP.RefuseRecipient(email, reply)
			s.SubscribeAll(t, email)
			s.Drain(t)
			expect.Fields(t, s.Subscriber(t, email), harness.Object{"suppressed": want})
			expect.Fields(t, lastSignup(t, s, email), harness.Object{"delivery": "failed"})
		}
		const unknown = "550 5.1.1 User unknown"
		refuse(ana, unknown, "bounce")
		refuse(ben, "552 5.2.2 Mailbox full", nil)
		s.SMTP.RefuseRecipient("postmaster@example.net", unknown)
		refuse("dee@example.net", unknown, nil)
		refuse("fourth@example.org", unknown, "bounce")
		refuse("fifth@example.org", unknown, nil)

		s.SubscribeAll(t, cy)
		expectOneEach(t, s.Deployment, cy)
		refuse("next@example.org", unknown, "bounce")
	})
}
