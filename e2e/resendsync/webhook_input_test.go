package resendsync_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestABadWebhookIsRefusedAndChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana, ben)
		genuine := s.webhooksOf(func() { s.resend.Unsubscribe(ana) })[0]
		before, now := s.Dump(s.t), time.Now()
		refuse := func(what string, webhook resendtest.Webhook, header http.Header, status int) {
			t.Helper()
			expect.Equal(s.t, "the status for "+what, s.post(webhook, header).Status, status)
		}
		withBody := func(body string) resendtest.Webhook { return resendtest.Webhook{ID: genuine.ID, Body: []byte(body)} }
		edited := func(from, to string) resendtest.Webhook {
			return withBody(strings.Replace(string(genuine.Body), from, to, 1))
		}

		refuse("no signature", genuine, nil, http.StatusUnauthorized)
		refuse("another address", edited(ana, ben), genuine.Header(now), http.StatusUnauthorized)
		refuse("an old signature", genuine, genuine.Header(now.Add(-6*time.Minute)), http.StatusUnauthorized)
		refuse("a signature from the future", genuine, genuine.Header(now.Add(10*time.Minute)), http.StatusUnauthorized)
		for name, value := range map[string]string{
			"Svix-Id":        "msg_other",
			"Svix-Timestamp": genuine.Header(now.Add(time.Minute)).Get("Svix-Timestamp"),
			"Svix-Signature": "v1," + strings.Repeat("A", 43) + "=",
		} {
			header := genuine.Header(now)
			header.Set(name, value)
			refuse("another "+name, genuine, header, http.StatusUnauthorized)
		}
		padded := withBody(string(slices.Concat(genuine.Body, bytes.Repeat([]byte(" "), 65<<10))))
		refuse("too much", padded, padded.Header(now), http.StatusRequestEntityTooLarge)
		for what, malformed := range map[string]resendtest.Webhook{
			"no body":               withBody(""),
			"half a body":           withBody(string(genuine.Body[:len(genuine.Body)/2])),
			"a list":                withBody("[]"),
			"no type":               edited(`"type"`, `"kind"`),
			"no time":               edited(`"created_at"`, `"at"`),
			"no address":            edited(ana, "ana"),
			"a flag that is a text": edited(`"unsubscribed":true`, `"unsubscribed":"true"`),
		} {
			refuse(what, malformed, malformed.Header(now), http.StatusUnprocessableEntity)
		}
		expect.Equal(s.t, "the database", s.Dump(s.t), before)

		// None of them has used up the genuine one's ID.
		s.deliver(genuine)
		s.expectConsent(ana)
	})
}

func TestWithoutASecretEveryWebhookIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{})
		s.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = ""
		s.start()
		s.haveJoined(ana)
		left := s.webhooksOf(func() { s.resend.Unsubscribe(ana) })[0]
		expect.Text(s.t, s.post(left, left.Header(time.Now())).Expect(t, http.StatusUnauthorized).Body, "ASSENT_RESEND_WEBHOOK_SECRET")
		s.expectConsent(ana, weekly, offers)
	})
}

func TestWebhooksOfNoConcernAreAcceptedAndStoreNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.resend.CreateContacts(resendtest.Contact{}, ben)
		before := s.Dump(s.t)
		s.deliver(s.webhooksOf(func() {
			s.resend.JoinTopic(ben, weekly.topic)
			s.resend.LeaveTopic(ben, weekly.topic)
			s.resend.Unsubscribe(ben)
			s.resend.Bounce(ben, true)
			s.resend.Complain(ben)
			s.resend.DeleteContact(ben)
		})...)
		s.deliver(
			resendtest.Webhook{ID: "msg_1", Body: []byte(`{"type":"contact.frozen","data":{"email":"` + ana + `","unsubscribed":true}}`)},
			resendtest.Webhook{ID: "msg_2", Body: []byte(`{"type":"domain.updated","created_at":7,"data":[]}`)})
		expect.Equal(s.t, "the database", s.Dump(s.t), before)
	})
}

func TestTheLogHoldsNoAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{}).mailThroughResend().start()
		s.resend.Script(resendtest.Error(422, "validation_error", "Cannot read "+ana+".").On("GET", "/contacts/*"))
		s.haveJoined(ana, ben)
		s.resend.Bounce(ana, true)
		s.resend.Fail(ana, "no route to "+ana)
		s.resend.Complain(ben)
		s.resend.Unsubscribe(ana)
		s.settle()
		malformed := resendtest.Webhook{ID: "msg_1", Body: []byte(`{"type":"contact.updated","created_at":"` + ana + `"}`)}
		s.post(malformed, malformed.Header(time.Now())).Expect(t, http.StatusUnprocessableEntity)
		s.post(malformed, nil).Expect(t, http.StatusUnauthorized)
		// An error of the HTTP client quotes the URL, which names a contact that has no ID yet.
		s.resend.StartOutage(resendtest.Drop())
		s.awaitLog(syncFailed, func() { s.leave(cy, everything) })
		s.resend.EndOutage()
		s.settle()
		s.reconcileOnSchedule()

		log := s.Logs.String()
		expect.Text(s.t, log, syncFailed, "webhook refused")
		for _, at := range []string{"@example.org", "%40example.org"} {
			expect.Equal(s.t, "the log has "+at, strings.Contains(log, at), false)
		}
	})
}
