package privacy_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type (
	object = harness.Object
	mail   = smtptest.Message
)

// origin is never dialled: the harness sends every request to a replica.
const origin = "https://news.example.org"

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	weeklyWording = "Send me The Weekly by email."
	offersWording = "Send me offers now and then."
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	// top lets a test name a request's IP address.
	top    = "name = \"Dev Fieldnotes\"\ntrusted_proxies = [\"127.0.0.1/32\"]\n"
	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + weeklyWording + `"
form_version = "form-1"
policy_version = "policy-1"
`
	offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "` + offersWording + `"
form_version = "form-7"
policy_version = "policy-7"
`
	noLimits = "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nmailbox_per_day = 0\n"
	usual    = top + weekly + offers + noLimits
)

// site is a replica, with the steps that many tests share.
type site struct {
	*harness.Replica
	db *sql.DB
	// reporter is a Resend that only sends webhooks.
	reporter *resendtest.Fake
}

func deploy(t *testing.T, db harness.Database, config string) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: config, Env: map[string]string{
		"ASSENT_ORIGIN": origin, "ASSENT_RESEND_WEBHOOK_SECRET": resendtest.WebhookSecret,
	}})
}

func launch(t *testing.T, d *harness.Deployment) site {
	t.Helper()
	r := d.Start(t)
	reporter := resendtest.New(resendtest.Options{Now: r.Store.Now})
	reporter.SetEndpoint(resendtest.Endpoint{URL: r.URL + "/webhooks/resend"})
	t.Cleanup(reporter.Close)
	return site{r, d.SQL(t), reporter}
}

func start(t *testing.T, db harness.Database, config string) site {
	t.Helper()
	return launch(t, deploy(t, db, config))
}

func (s site) restart(t *testing.T, config string) site {
	t.Helper()
	s.Stop()
	s.Configure(t, config)
	return launch(t, s.Deployment)
}

// drainMail waits until no mail waits. Unlike Drain, it does not wait for Resend's contacts.
func (s site) drainMail(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "no mail waits", func() bool { return s.count(t, `jobs WHERE kind IN ('mail', 'batch')`) == 0 })
}

// nextMail also lets the outbox settle, so that the test may move the clock.
func (s site) nextMail(t *testing.T, to string) *mail {
	t.Helper()
	m := s.SMTP.Wait(t, to)
	s.drainMail(t)
	return m
}

func (s site) signUp(t *testing.T, email string, lists ...string) *mail {
	t.Helper()
	s.Subscribe(t, email, lists...).Expect(t, http.StatusAccepted)
	return s.nextMail(t, email)
}

// signUpWith sends the fields from an IP address. The list is the weekly one.
func (s site) signUpWith(t *testing.T, email, ip string, fields object) *mail {
	t.Helper()
	fields["email"], fields["consent"], fields["list"] = email, true, "weekly"
	s.Post(t, "/api/newsletter/subscribe", fields, "X-Forwarded-For", ip).Expect(t, http.StatusAccepted)
	return s.nextMail(t, email)
}

// join signs up and confirms.
func (s site) join(t *testing.T, email string, lists ...string) {
	t.Helper()
	s.confirm(t, s.signUp(t, email, lists...).Link)
}

// openLink opens a mailed link, and returns a press of its button, which says where it led.
func (s site) openLink(t *testing.T, link string) (press func(headers ...string) string) {
	t.Helper()
	opened := s.Do(t, http.MethodGet, link, "").Expect(t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(opened.Header.Get("Set-Cookie"), ";")
	button := s.parse(t, s.Do(t, http.MethodGet, opened.Header.Get("Location"), "", "Cookie", cookie)).form(t, "Confirm")
	return func(headers ...string) string {
		return destination(t, s.PostForm(t, button.action, button.fields, append(headers, "Cookie", cookie)...))
	}
}

func (s site) confirm(t *testing.T, link string, headers ...string) {
	t.Helper()
	expect.Equal(t, "where confirming leads", s.openLink(t, link)(headers...), "/newsletter/confirmed")
}

// expectDead checks that neither a mail's link nor its code does anything.
func (s site) expectDead(t *testing.T, flow string, m *mail) {
	t.Helper()
	expect.Equal(t, "where an old link leads", destination(t, s.Do(t, http.MethodGet, m.Link, "")), "/"+flow+"/invalid")
	s.EnterCode(t, flow, m.To, m.Code).Expect(t, http.StatusUnprocessableEntity)
}

// claim starts a user's verification of an address.
func (s site) claim(t *testing.T, userID, email string) *mail {
	t.Helper()
	s.Verify(t, userID, fmt.Sprint("key-", s.SMTP.Count()), email).Expect(t, http.StatusCreated)
	return s.nextMail(t, email)
}

// prove also answers it.
func (s site) prove(t *testing.T, userID, email string) {
	t.Helper()
	expect.Equal(t, "where verifying leads", s.openLink(t, s.claim(t, userID, email).Link)(), "/verify/confirmed")
}

func (s site) bounce(t *testing.T, email string) {
	t.Helper()
	s.reporter.Bounce(email, true)
	awaitWebhooks(t, s.reporter)
}

func awaitWebhooks(t *testing.T, from *resendtest.Fake) {
	t.Helper()
	if err := from.WaitForWebhooks(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func destination(t *testing.T, reply harness.Reply) string {
	t.Helper()
	location, _, _ := strings.Cut(reply.Expect(t, http.StatusSeeOther).Header.Get("Location"), "?")
	return strings.TrimPrefix(location, origin)
}
