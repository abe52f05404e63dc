package doctor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type (
	domain   = resendtest.Domain
	endpoint = resendtest.Endpoint
)

type accountCase struct {
	plan    resendtest.Options
	arrange func(*testing.T, *harness.Deployment)
	// trouble is every warning and failure. also are among the other findings.
	trouble, also []string
}

func want(findings ...string) []string { return findings }

func examineAccounts(t *testing.T, cases map[string]accountCase) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := deploySound(t, c.plan)
			if c.arrange != nil {
				c.arrange(t, s)
			}
			report := inProcess(t, s.Env).Run(t.Context())
			expectTrouble(t, report, c.trouble...)
			expectFindings(t, report, c.also...)
			expectNoSecret(t, s.Env, fmt.Sprint(report))
			for _, request := range s.Resend.Requests() {
				if request.Method != http.MethodGet {
					t.Errorf("it made a %s of %s", request.Method, request.Path)
				}
			}
		})
	}
}

func set(name, value string) func(*testing.T, *harness.Deployment) {
	return func(_ *testing.T, s *harness.Deployment) { s.Env[name] = value }
}

func failing(path string, fault resendtest.Fault) func(*testing.T, *harness.Deployment) {
	return func(_ *testing.T, s *harness.Deployment) { s.Resend.Script(fault.On("", path)) }
}

func TestResendsKey(t *testing.T) {
	examineAccounts(t, map[string]accountCase{
		"full access": {also: want("ok resend_key", "ok plan: monthly", "ok plan: contacts", "ok domain: example.org", "ok click_tracking", "ok topic", "ok segment", "ok webhook")},
		"unknown": {
			arrange: set("ASSENT_RESEND_API_KEY", "re_revoked_long_ago"),
			trouble: want("failed resend_key: does not accept"), also: want("skipped domain", "skipped topic", "ok proxies"),
		},
		"inactive": {
			arrange: failing("/domains", resendtest.Error(http.StatusForbidden, "restricted_api_key", "API key is not active")),
			trouble: want("failed resend_key: does not accept"),
		},
		"sending, with a synced list": {arrange: set("ASSENT_RESEND_API_KEY", sendingKey), trouble: want("failed resend_key: can only send")},
		"sending, with none": {
			arrange: func(t *testing.T, s *harness.Deployment) {
				s.Env["ASSENT_RESEND_API_KEY"] = sendingKey
				s.Configure(t, proxied+list)
			},
			also: want("ok resend_key: enough", "ok plan", "skipped domain", "skipped click_tracking", "skipped webhook"),
		},
		"another site's 200": {arrange: failing("", resendtest.Raw(http.StatusOK, "application/json", "{}")), trouble: want("failed resend_key: not Resend's")},
		"Resend is down":     {arrange: failing("", resendtest.Unavailable()), trouble: want("failed resend_key: status page")},
		"the rate limit is waited out": {
			arrange: failing("", resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.")),
			also:    want("ok resend_key"),
		},
		"one read fails": {arrange: failing("/topics", resendtest.ServerError()), trouble: want("warning topic: Could not be checked"), also: want("ok segment")},
	})
}

func TestResendsPlan(t *testing.T) {
	sent := func(mails int) func(*testing.T, *harness.Deployment) {
		return func(_ *testing.T, s *harness.Deployment) { s.Resend.UseQuota(mails) }
	}
	examineAccounts(t, map[string]accountCase{
		"free":             {plan: resendtest.Options{DailyQuota: 100}, trouble: want("warning plan: 100 mails a day")},
		"the day is spent": {plan: resendtest.Options{DailyQuota: 100}, arrange: sent(100), trouble: want("failed plan: daily mail quota is used up")},
		"one mail is left": {plan: resendtest.Options{MonthlyQuota: 3000}, arrange: sent(2999), trouble: want("warning plan: 2999 of 3000")},
		"spent, but SMTP carries the mail": {
			plan: resendtest.Options{MonthlyQuota: 3000},
			arrange: func(_ *testing.T, s *harness.Deployment) {
				s.Resend.UseQuota(3000)
				s.Env["ASSENT_SMTP_URL"], s.Env["ASSENT_FROM"] = s.SMTP.URL(), "news@other.test"
			},
			also: want("ok smtp", "ok topic"),
		},
		"too many contacts": {
			plan: resendtest.Options{ContactLimit: 1},
			arrange: func(_ *testing.T, s *harness.Deployment) {
				s.Resend.CreateContacts(resendtest.Contact{}, reader, "ben@reader.test")
			},
			trouble: want("warning plan: refuses broadcasts"),
		},
		"not told": {arrange: failing("/usage", resendtest.Error(http.StatusNotFound, "not_found", "No such route.")), also: want("skipped plan")},
	})
}

func TestResendsDomains(t *testing.T) {
	listFrom := func(d domain) func(*testing.T, *harness.Deployment) {
		return func(t *testing.T, s *harness.Deployment) {
			s.Resend.AddDomain(d)
			s.Configure(t, proxied+syncedList+`from = "notes@Notes.test"`)
		}
	}
	examineAccounts(t, map[string]accountCase{
		"a subdomain":    {arrange: set("ASSENT_FROM", "news@mail.example.org"), trouble: want("failed domain: does not have mail.example.org")},
		"Resend's own":   {arrange: set("ASSENT_FROM", "onboarding@resend.dev"), trouble: want("failed domain: account's owner")},
		"a list's":       {arrange: listFrom(domain{Name: "other.test", ClickTracking: true}), trouble: want("failed domain: the from of list notes")},
		"pending":        {arrange: listFrom(domain{Name: "notes.test", Status: "pending"}), trouble: want("failed domain: pending")},
		"in part":        {arrange: listFrom(domain{Name: "notes.test", Status: "partially_verified"}), trouble: want("warning domain: partially_verified")},
		"receiving only": {arrange: listFrom(domain{Name: "notes.test", ReceiveOnly: true}), trouble: want("failed domain: turned off")},
		"click tracking": {arrange: listFrom(domain{Name: "notes.test", ClickTracking: true}), trouble: want("warning click_tracking: on for notes.test")},
		"on the second page": {
			arrange: func(_ *testing.T, s *harness.Deployment) {
				for i := range 100 {
					s.Resend.AddDomain(domain{Name: fmt.Sprintf("site%d.test", i)})
				}
			},
			also: want("ok domain"),
		},
	})
}

func TestResendsTopicsAndSegments(t *testing.T) {
	examineAccounts(t, map[string]accountCase{
		"missing": {
			arrange: func(_ *testing.T, s *harness.Deployment) {
				s.Resend.DeleteTopic("topic")
				s.Resend.DeleteSegment("segment")
			},
			trouble: want("failed topic: no topic", "failed segment: no segment"),
		},
		"opt-in by default": {
			arrange: func(_ *testing.T, s *harness.Deployment) {
				s.Resend.DeleteTopic("topic")
				s.Resend.CreateTopic(resendtest.Topic{ID: "topic", OptInByDefault: true})
			},
			trouble: want("failed topic: defaults to opt-in"),
		},
	})
}

func TestResendsWebhook(t *testing.T) {
	is := func(e endpoint) func(*testing.T, *harness.Deployment) {
		return func(_ *testing.T, s *harness.Deployment) { s.Resend.SetEndpoint(e) }
	}
	mailEvents := want("email.sent", "email.delivered", "email.bounced", "email.complained", "email.failed", "email.suppressed")
	examineAccounts(t, map[string]accountCase{
		"only another app's": {arrange: is(endpoint{URL: "https://app:" + password + "@app.test/webhooks/resend"}), trouble: want("warning webhook: no webhook for " + webhookURL)},
		"spelt otherwise":    {arrange: is(endpoint{URL: "https://hook:" + password + "@News.assent.test:443/webhooks/resend?key=" + password}), also: want("ok webhook")},
		"disabled":           {arrange: is(endpoint{URL: webhookURL, Disabled: true}), trouble: want("warning webhook: disabled")},
		"no contact events":  {arrange: is(endpoint{URL: webhookURL, Events: mailEvents}), trouble: want("warning webhook: contact.topics.updated")},
		"none needed": {
			arrange: func(t *testing.T, s *harness.Deployment) {
				s.Resend.SetEndpoint(endpoint{URL: webhookURL, Events: append(mailEvents, "suppression.added", "suppression.removed")})
				s.Configure(t, proxied+list)
			},
			also: want("ok webhook"),
		},
		"the wrong secret": {arrange: set("ASSENT_RESEND_WEBHOOK_SECRET", "whsec_b2xkLXNlY3JldA=="), trouble: want("warning webhook: not the webhook's secret")},
		"no secret":        {arrange: set("ASSENT_RESEND_WEBHOOK_SECRET", ""), trouble: want("warning settings: Set ASSENT_RESEND_WEBHOOK_SECRET.", "warning webhook: not set")},
		"the secret withheld": {
			arrange: failing("/webhooks/*", resendtest.Raw(http.StatusOK, "application/json", `{"object":"webhook"}`)),
			also:    want("skipped webhook"),
		},
		"beside a stale one": {arrange: func(_ *testing.T, s *harness.Deployment) {
			s.Resend.AddOtherEndpoint(endpoint{URL: webhookURL, Disabled: true})
		}, also: want("ok webhook")},
	})
}

func TestTheTrialIsMadeOnlyWhenAskedForAndWithAFullKey(t *testing.T) {
	t.Parallel()
	origin := httptest.NewServer(http.NotFoundHandler())
	defer origin.Close()
	s := harness.DeployEmpty(t, harness.SQLite, harness.Local(list).With("ASSENT_ORIGIN", origin.URL))
	expectTrial := func(want string, args ...string) {
		t.Helper()
		var got string
		for _, finding := range command(t, s.Env, args...) {
			if finding.Check == doctor.CheckTrial {
				got += string(finding.Status) + ": " + finding.Message
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expectTrial("failed: Nothing was tried: ASSENT_RESEND_API_KEY is not set.", "--try-resend")
	s.MailThroughResend(t, resendtest.Options{SendOnlyKey: sendingKey})
	expectTrial("")
	s.Env["ASSENT_RESEND_API_KEY"] = sendingKey
	expectTrial("failed: Nothing was tried: the key can only send.", "--try-resend")
	for _, request := range s.Resend.Requests() {
		if request.Method != http.MethodGet {
			t.Errorf("%s %s was sent", request.Method, request.Path)
		}
	}
}
