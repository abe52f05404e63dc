package apps_test

import (
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type (
	object = harness.Object
	mail   = smtptest.Message
)

const (
	// These two are never dialled: the harness sends every request to a replica.
	origin = "https://news.example.org"
	app    = "https://app.example.org"

	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	weeklyWording = "Send me The Weekly by email."
	offersWording = "Send me offers now and then."

	verifications = "/v1/email-verifications"
	// relayDown stands for an outage. Closing the relay's port would let another test take it.
	relayDown = "421 4.3.2 Service not available"
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	top    = "name = \"Dev Fieldnotes\"\nallowed_origins = [\"" + app + "\"]\ntrusted_proxies = [\"127.0.0.1/32\"]\n" + limits
	limits = "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nmailbox_per_day = 0\n"
	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + weeklyWording + `"
form_version = "v1"
policy_version = "policy-1"
`
	offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "` + offersWording + `"
form_version = "offers-1"
policy_version = "policy-1"
`
	usual = top + weekly + offers
)

// site is a replica, with the steps that many tests share.
type site struct {
	*harness.Replica
	db *sql.DB
}

func deploy(t *testing.T, db harness.Database, config string) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: config, Env: map[string]string{
		"ASSENT_ORIGIN": origin, "ASSENT_RESEND_WEBHOOK_SECRET": resendtest.WebhookSecret,
	}})
}

func launch(t *testing.T, d *harness.Deployment) site {
	t.Helper()
	return site{d.Start(t), d.SQL(t)}
}

func start(t *testing.T, db harness.Database, config string) site {
	t.Helper()
	return launch(t, deploy(t, db, config))
}

// withTwin starts a second replica.
func (s site) withTwin(t *testing.T) [2]site {
	t.Helper()
	return [2]site{s, launch(t, s.Deployment)}
}

func (s site) restart(t *testing.T, config string) site {
	t.Helper()
	s.Stop()
	s.Configure(t, config)
	return launch(t, s.Deployment)
}

// sendThroughResend has a fake of Resend carry a deployment's mail.
func sendThroughResend(t *testing.T, d *harness.Deployment, options resendtest.Options) *resendtest.Fake {
	options.RateLimit, options.TopicLag = 1000, -1
	fake := resendtest.New(options)
	api := httptest.NewServer(fake)
	t.Cleanup(api.Close)
	t.Cleanup(fake.Close)
	d.Env["ASSENT_RESEND_API_KEY"], d.Env["ASSENT_RESEND_BASE_URL"], d.Env["ASSENT_SMTP_URL"] = resendtest.APIKey, api.URL, ""
	return fake
}

func (s site) count(t *testing.T, from string) int {
	t.Helper()
	return harness.CountRows(t, s.db, from)
}

func (s site) awaitRows(t *testing.T, from string, want int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("there are ", want, " ", from), func() bool { return s.count(t, from) == want })
}

func (s site) awaitLog(t *testing.T, words string) {
	t.Helper()
	harness.Eventually(t, "the log says "+words, func() bool { return strings.Contains(s.Logs.String(), words) })
}

// pass moves the clock once no job is leased, as a lease would run out.
func (s site) pass(t *testing.T, d time.Duration) {
	t.Helper()
	s.awaitRows(t, "jobs WHERE lease IS NOT NULL", 0)
	s.Clock.Advance(d)
}

// assent runs a command beside the server, and wants it to succeed.
func (s site) assent(t *testing.T, args ...string) string {
	t.Helper()
	return program.Output(t, s.Env, args...)
}

// nextMail also waits until its sending has been stored.
func (s site) nextMail(t *testing.T, to string) *mail {
	t.Helper()
	m := s.SMTP.Wait(t, to)
	s.awaitRows(t, "jobs WHERE kind = 'mail' AND state <> 'dead'", 0)
	return m
}

func with(base object, more ...object) object {
	for _, fields := range more {
		maps.Copy(base, fields)
	}
	return base
}

func (s site) postSignup(t *testing.T, email string, fields object, headers ...string) harness.Reply {
	t.Helper()
	return s.Post(t, "/api/newsletter/subscribe", with(object{"email": email, "consent": true, "lists": []string{"weekly"}}, fields), headers...)
}

func (s site) signUp(t *testing.T, email string, fields object, headers ...string) *mail {
	t.Helper()
	s.postSignup(t, email, fields, headers...).Expect(t, http.StatusAccepted)
	return s.nextMail(t, email)
}

func (s site) join(t *testing.T, email string) {
	t.Helper()
	s.confirm(t, s.signUp(t, email, nil).Link)
}

// carryOver imports a reader of the weekly list.
func (s site) carryOver(t *testing.T, email string) {
	t.Helper()
	s.Do(t, http.MethodPost, "/v1/imports?list=weekly&status=confirmed&consent_source=old+site", "email\n"+email+"\n",
		"Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv").Expect(t, http.StatusOK)
}

// leave opts out of a list, or of all if none is named.
func (s site) leave(t *testing.T, email string, list ...string) {
	t.Helper()
	body := object{"email": email}
	if len(list) > 0 {
		body["list"] = list[0]
	}
	s.Call(t, "/v1/unsubscribes", body).Expect(t, http.StatusOK)
}

func (s site) erase(t *testing.T, who object) {
	t.Helper()
	s.Call(t, "/v1/erasures", who).Expect(t, http.StatusOK)
}

// ticked is a verification's newsletter checkbox.
func ticked(lists ...string) object { return object{"subscribe": object{"lists": lists}} }

// postVerification uses a fresh key.
func (s site) postVerification(t *testing.T, user, email string, fields ...object) harness.Reply {
	t.Helper()
	return s.Call(t, verifications, with(object{"user_id": user, "email": email}, fields...), "Idempotency-Key", uuid.NewString())
}

// claim is a verification and its mail.
type claim struct {
	*mail
	id string
}

func (s site) claim(t *testing.T, user, email string, fields ...object) claim {
	t.Helper()
	id := s.postVerification(t, user, email, fields...).Expect(t, http.StatusCreated).JSON(t)["id"].(string)
	return claim{s.nextMail(t, email), id}
}

func tokenOf(link string) string {
	_, token, _ := strings.Cut(link, "token=")
	return token
}

func (s site) consumeToken(t *testing.T, link string, fields ...object) harness.Reply {
	t.Helper()
	return s.Call(t, verifications+"/consume", with(object{"token": tokenOf(link)}, fields...))
}

func (s site) consumeCode(t *testing.T, id, code string) harness.Reply {
	t.Helper()
	return s.Call(t, verifications+"/"+id+"/consume", object{"code": code})
}

func (s site) cancel(t *testing.T, id string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, verifications+"/"+id+"/cancel", "", "Authorization", "Bearer "+harness.APIKey)
}

func (s site) enterCode(t *testing.T, flow, email, code string) harness.Reply {
	t.Helper()
	return s.Post(t, "/api/"+flow+"/code", object{"email": email, "code": code})
}

func wrong(code string) string { return string('0'+(code[0]-'0'+1)%10) + code[1:] }

func (s site) read(t *testing.T, path string) object {
	t.Helper()
	return s.Read(t, path).Expect(t, http.StatusOK).JSON(t)
}

func (s site) expectVerification(t *testing.T, id, status string, reason any) {
	t.Helper()
	expectFields(t, s.read(t, verifications+"/"+id), object{"status": status, "reason": reason})
}

func (s site) ledger(t *testing.T, email string) []object {
	t.Helper()
	return objects(s.read(t, fmt.Sprintf("/v1/subscribers/%s/events", s.Subscriber(t, email)["id"]))["data"])
}

// expectLedger takes lines such as "opt_in weekly".
func (s site) expectLedger(t *testing.T, email string, want ...string) {
	t.Helper()
	var got []string
	for _, line := range s.ledger(t, email) {
		got = append(got, strings.TrimSuffix(fmt.Sprint(line["action"], " ", line["list"]), " <nil>"))
	}
	expect.Equal(t, "the ledger of "+email, got, want)
}

// page is where a mailed link leads.
type page struct {
	text, cookie, action string
	fields               url.Values
}

func (s site) open(t *testing.T, link string) page {
	t.Helper()
	opened := s.Do(t, http.MethodGet, link, "").Expect(t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(opened.Header.Get("Set-Cookie"), ";")
	shown := s.Do(t, http.MethodGet, opened.Header.Get("Location"), "", "Cookie", cookie).Expect(t, http.StatusOK)
	root, err := html.Parse(strings.NewReader(shown.Body))
	if err != nil || len(harness.Elements(root, "form")) == 0 {
		t.Fatalf("the link leads to %s, which has no form (%v)", opened.Header.Get("Location"), err)
	}
	form := harness.Elements(root, "form")[0]
	p := page{shown.Body, cookie, harness.Attributes(form)["action"], url.Values{}}
	for _, input := range harness.Elements(form, "input") {
		p.fields.Set(harness.Attributes(input)["name"], harness.Attributes(input)["value"])
	}
	return p
}

func (s site) press(t *testing.T, p page, headers ...string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, p.action, p.fields.Encode(),
		append(headers, "Cookie", p.cookie, "Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html")...)
}

func (s site) confirm(t *testing.T, link string, headers ...string) {
	t.Helper()
	expect.Text(t, s.press(t, s.open(t, link), headers...).Header.Get("Location"), "/confirmed")
}
