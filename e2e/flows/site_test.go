// Package flows_test checks what Assent promises its users, by driving the real
// server over HTTP and reading its mail from a real SMTP server.
package flows_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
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
)

const (
	subscribePath     = "/api/newsletter/subscribe"
	resendPath        = "/api/newsletter/resend"
	verificationsPath = "/v1/email-verifications"
)

const (
	weeklyWording = "Send me The Weekly by email."
	offersWording = "Send me offers now and then."
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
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
	// All of a test's requests come from one IP address.
	noIPLimit = "[limits]\nip_per_minute = 0\n"
	noLimits  = noIPLimit + "cooldown = \"0s\"\nmailbox_per_day = 0\n"

	behindProxy = "trusted_proxies = [\"127.0.0.1/32\", \"10.0.0.0/8\"]\n"
	allowApp    = "allowed_origins = [\"https://app.example.org\"]\n"
)

// site is a replica, with the steps that many tests share.
type site struct{ *harness.Replica }

func deploy(t *testing.T, db harness.Database, config string) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: config, Env: map[string]string{"ASSENT_ORIGIN": origin}})
}

func start(t *testing.T, db harness.Database, config string) site {
	t.Helper()
	return site{deploy(t, db, config).Start(t)}
}

func startTwo(t *testing.T, db harness.Database, config string) [2]site {
	t.Helper()
	d := deploy(t, db, config)
	return [2]site{{d.Start(t)}, {d.Start(t)}}
}

// addResend gives a deployment a key for a fake of Resend.
func addResend(t *testing.T, d *harness.Deployment) *resendtest.Fake {
	fake := resendtest.New(resendtest.Options{RateLimit: 1000})
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	d.Env["ASSENT_RESEND_API_KEY"], d.Env["ASSENT_RESEND_BASE_URL"] = resendtest.APIKey, server.URL
	return fake
}

// nextMail also lets the outbox settle, so that the test may move the clock.
func (s site) nextMail(t *testing.T, to string) *mail {
	t.Helper()
	m := s.SMTP.Wait(t, to)
	s.Drain(t)
	return m
}

// expectMails counts all the mail that has gone out or ever will.
func (s site) expectMails(t *testing.T, want int) {
	t.Helper()
	s.Drain(t)
	expect.Equal(t, "mails sent", s.SMTP.Count(), want)
}

func (s site) signUp(t *testing.T, email string, lists ...string) *mail {
	t.Helper()
	s.Subscribe(t, email, lists...).Expect(t, http.StatusAccepted)
	return s.nextMail(t, email)
}

// join signs up and confirms.
func (s site) join(t *testing.T, email string, lists ...string) *mail {
	t.Helper()
	m := s.signUp(t, email, lists...)
	s.confirm(t, m)
	return m
}

// confirm opens a newsletter link in a new browser and presses the button.
func (s site) confirm(t *testing.T, m *mail) {
	t.Helper()
	s.browser(t).open(m.Link).press().expectAt("/newsletter/confirmed")
}

func (s site) resend(t *testing.T, email, list string) {
	t.Helper()
	s.Post(t, resendPath, object{"email": email, "list": list}).Expect(t, http.StatusAccepted)
}

// verify creates a verification, and returns its ID and its mail.
func (s site) verify(t *testing.T, userID, key, email string) (id string, m *mail) {
	t.Helper()
	return idOf(t, s.Verify(t, userID, key, email).Expect(t, http.StatusCreated)), s.nextMail(t, email)
}

func (s site) consumeToken(t *testing.T, token string, headers ...string) harness.Reply {
	t.Helper()
	return s.Call(t, verificationsPath+"/consume", object{"token": token}, headers...)
}

func (s site) consumeCode(t *testing.T, id, code string, headers ...string) harness.Reply {
	t.Helper()
	return s.Call(t, verificationsPath+"/"+id+"/consume", object{"code": code}, headers...)
}

func idOf(t *testing.T, reply harness.Reply) string {
	t.Helper()
	id, _ := reply.JSON(t)["id"].(string)
	if id == "" {
		t.Fatalf("no id in %s", reply.Body)
	}
	return id
}

func tokenOf(t *testing.T, link string) string {
	t.Helper()
	u, err := url.Parse(link)
	if err != nil || !u.Query().Has("token") {
		t.Fatalf("no token in %q", link)
	}
	return u.Query().Get("token")
}

// wrongCode is a code that none of the mails holds.
func wrongCode(mails ...*mail) string {
	code := []byte("000000")
	for i, m := range mails {
		code[i] = '0' + (m.Code[i]-'0'+1)%10
	}
	return string(code)
}
