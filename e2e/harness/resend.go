package harness

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// WebhookPath is where a server takes Resend's webhooks.
const WebhookPath = "/webhooks/resend"

// ServeResend starts a fake of Resend. Unless the options set a rate limit, it is too high to matter.
func ServeResend(t testing.TB, options resendtest.Options) (fake *resendtest.Fake, url string) {
	options.RateLimit = cmp.Or(options.RateLimit, 1000)
	fake = resendtest.New(options)
	api := httptest.NewServer(fake)
	t.Cleanup(api.Close)
	t.Cleanup(fake.Close)
	return fake, api.URL
}

// AddResend gives a key for a new fake of Resend to the replicas that are started next. Mail still goes by SMTP.
func (d *Deployment) AddResend(t testing.TB, options resendtest.Options) *resendtest.Fake {
	d.Resend, d.Env["ASSENT_RESEND_BASE_URL"] = ServeResend(t, options)
	d.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
	return d.Resend
}

// MailThroughResend is AddResend for a deployment whose mail goes through the fake too.
func (d *Deployment) MailThroughResend(t testing.TB, options resendtest.Options) *resendtest.Fake {
	d.Env["ASSENT_SMTP_URL"] = ""
	return d.AddResend(t, options)
}

// Advance moves the clocks of the servers and of the fake of Resend together.
func (d *Deployment) Advance(by time.Duration) {
	d.advanced += by
	d.Clock.Advance(by)
	d.Resend.Advance(by)
}

// ReturnToRealTime undoes every call of Advance. A command goes by the real clock.
func (d *Deployment) ReturnToRealTime() { d.Advance(-d.advanced) }

// AwaitWebhooks waits until the fake of Resend has delivered its webhooks.
func (d *Deployment) AwaitWebhooks(t testing.TB) {
	t.Helper()
	expect.NoError(t, d.Resend.WaitForWebhooks(t.Context()))
}

// PostWebhook sends a webhook with any headers.
func (r *Replica) PostWebhook(t testing.TB, webhook resendtest.Webhook, header http.Header) Reply {
	t.Helper()
	var headers []string
	for name := range header {
		headers = append(headers, name, header.Get(name))
	}
	return r.Do(t, http.MethodPost, WebhookPath, string(webhook.Body), headers...)
}

// DeliverWebhooks sends webhooks that must be accepted. It signs by the real clock, as a signature's age goes by that.
func (r *Replica) DeliverWebhooks(t testing.TB, webhooks ...resendtest.Webhook) {
	t.Helper()
	for _, webhook := range webhooks {
		r.PostWebhook(t, webhook, webhook.Header(time.Now())).Expect(t, http.StatusOK)
	}
}

// Report delivers a webhook about an event at a given time. The data is a JSON object.
func (r *Replica) Report(t testing.TB, event string, at time.Time, data string) {
	t.Helper()
	body := fmt.Appendf(nil, `{"type": %q, "created_at": %q, "data": %s}`, event, at.Format(time.RFC3339Nano), data)
	r.DeliverWebhooks(t, resendtest.Webhook{ID: "msg_" + rand.Text(), Body: body})
}

// Complain reports that an address marked a mail as spam.
func (r *Replica) Complain(t testing.TB, email string, at time.Time) {
	t.Helper()
	r.Report(t, "email.complained", at, fmt.Sprintf(`{"email_id": "1", "to": [%q]}`, email))
}

// Bounce reports that a mail to an address has just bounced for good.
func (r *Replica) Bounce(t testing.TB, email string) {
	t.Helper()
	const bounce = `{"type": "Permanent", "subType": "General", "message": "no such mailbox"}`
	r.Report(t, "email.bounced", r.Store.Now(), fmt.Sprintf(`{"email_id": "1", "to": [%q], "bounce": %s}`, email, bounce))
}
