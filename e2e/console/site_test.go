// Package console tests the operator's pages: over HTTP on both databases, and in Chromium.
package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
)

const weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email. I can leave at any time."
form_version = "2026-09"
policy_version = "2026-09"
`

const offers = `
[[lists]]
key = "offers"
name = "Workshops"
consent_text = "Tell me about new workshops."
form_version = "1"
policy_version = "1"
`

// site is a replica, with what readers and apps do to it.
type site struct {
	*harness.Replica
	t *testing.T
}

func deploy(t *testing.T, db harness.Database, config string) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: config, Env: map[string]string{"ASSENT_RESEND_WEBHOOK_SECRET": resendtest.WebhookSecret}})
}

func start(t *testing.T, db harness.Database, config string) site {
	t.Helper()
	return site{deploy(t, db, config).Start(t), t}
}

func (s site) signUp(email string) {
	s.t.Helper()
	s.Subscribe(s.t, email, "weekly").Expect(s.t, http.StatusAccepted)
}

func (s site) join(email string) {
	s.t.Helper()
	s.signUp(email)
	code := s.SMTP.Wait(s.t, email).Code
	s.Drain(s.t)
	s.Post(s.t, "/api/newsletter/code", harness.Object{"email": email, "code": code})
	s.expectStatus(email, "confirmed")
}

func (s site) verify(userID, email string) {
	s.t.Helper()
	id := s.Verify(s.t, userID, email, email).Expect(s.t, http.StatusCreated).JSON(s.t)["id"]
	s.Call(s.t, fmt.Sprint("/v1/email-verifications/", id, "/consume"), harness.Object{"code": s.SMTP.Wait(s.t, email).Code}).Expect(s.t, http.StatusOK)
}

// report is Resend's word on a mail.
func (s site) report(event, email, messageID, more string) {
	s.t.Helper()
	webhook := resendtest.Webhook{ID: "msg_" + event + email, Body: fmt.Appendf(nil, `{"type":%q,"created_at":%q,"data":{"email_id":"e1","to":[%q],"tags":{"message_id":%q}%s}}`,
		event, s.Clock.Now().Format(time.RFC3339Nano), email, messageID, more)}
	var headers []string
	for name, values := range webhook.Header(time.Now()) {
		headers = append(headers, name, values[0])
	}
	if reply := s.Do(s.t, http.MethodPost, "/webhooks/resend", string(webhook.Body), headers...); reply.Status >= 300 {
		s.t.Fatalf("the webhook got %d: %s", reply.Status, reply.Body)
	}
}

func (s site) bounce(email string) {
	s.t.Helper()
	s.report("email.bounced", email, "", `,"bounce":{"type":"Permanent","subType":"General","message":"no such mailbox"}`)
}

func (s site) expectStatus(email, status string) {
	s.t.Helper()
	expect.Text(s.t, s.LookUp(s.t, email).Expect(s.t, http.StatusOK).Body, `"status":"`+status+`"`)
}

func (s site) change(statement string) {
	s.t.Helper()
	_, err := s.SQL(s.t).Exec(statement)
	expect.NoError(s.t, err)
}
