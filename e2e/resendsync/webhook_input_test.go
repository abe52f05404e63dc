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
		s := startSynced(t, db)
		haveJoined(t, s, ana, ben)
		genuine := webhooksOf(t, s, func() { s.Resend.Unsubscribe(ana) })[0]
		before, now := s.Dump(t), time.Now()
		refuse := func(what string, webhook resendtest.Webhook, header http.Header, status int) {
			t.Helper()
			expect.Equal(t, "the status for "+what, s.PostWebhook(t, webhook, header).Status, status)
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
		s.ExpectUnchanged(t, before)

		// None of them has used up the genuine one's ID.
		s.DeliverWebhooks(t, genuine)
		expectConsent(t, s, ana)
	})
}

func TestWithoutASecretEveryWebhookIsRefused(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, resendtest.Options{})
		s.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = ""
		launchAndReconcile(t, s)
		haveJoined(t, s, ana)
		left := webhooksOf(t, s, func() { s.Resend.Unsubscribe(ana) })[0]
		expect.Text(t, s.PostWebhook(t, left, left.Header(time.Now())).Expect(t, http.StatusUnauthorized).Body, "ASSENT_RESEND_WEBHOOK_SECRET")
		expectConsent(t, s, ana, weekly, offers)
	})
}

func TestWebhooksOfNoConcernAreAcceptedAndStoreNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		s.Resend.CreateContacts(resendtest.Contact{}, ben)
		before := s.Dump(t)
		s.DeliverWebhooks(t, webhooksOf(t, s, func() {
			s.Resend.JoinTopic(ben, weekly.topic)
			s.Resend.LeaveTopic(ben, weekly.topic)
			s.Resend.Unsubscribe(ben)
			s.Resend.Bounce(ben, true)
			s.Resend.Complain(ben)
			s.Resend.DeleteContact(ben)
		})...)
		s.DeliverWebhooks(t,
			resendtest.Webhook{ID: "msg_1", Body: []byte(`{"type":"contact.frozen","data":{"email":"` + ana + `","unsubscribed":true}}`)},
			resendtest.Webhook{ID: "msg_2", Body: []byte(`{"type":"domain.updated","created_at":7,"data":[]}`)})
		s.ExpectUnchanged(t, before)
	})
}

func TestTheLogHoldsNoAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := launchAndReconcile(t, mailThroughResend(deploySynced(t, db, resendtest.Options{})))
		s.Resend.Script(resendtest.Error(422, "validation_error", "Cannot read "+ana+".").On("GET", "/contacts/*"))
		haveJoined(t, s, ana, ben)
		s.Resend.Bounce(ana, true)
		s.Resend.Fail(ana, "no route to "+ana)
		s.Resend.Complain(ben)
		s.Resend.Unsubscribe(ana)
		settle(t, s)
		malformed := resendtest.Webhook{ID: "msg_1", Body: []byte(`{"type":"contact.updated","created_at":"` + ana + `"}`)}
		s.PostWebhook(t, malformed, malformed.Header(time.Now())).Expect(t, http.StatusUnprocessableEntity)
		s.PostWebhook(t, malformed, nil).Expect(t, http.StatusUnauthorized)
		// An error of the HTTP client quotes the URL, which names a contact that has no ID yet.
		s.Resend.StartOutage(resendtest.Drop())
		awaitLog(t, s, syncFailed, func() { s.Leave(t, cy, "") })
		s.Resend.EndOutage()
		settle(t, s)
		reconcileOnSchedule(t, s)

		log := s.Logs.String()
		expect.Text(t, log, syncFailed, "webhook refused")
		for _, at := range []string{"@example.org", "%40example.org"} {
			expect.Equal(t, "the log has "+at, strings.Contains(log, at), false)
		}
	})
}
