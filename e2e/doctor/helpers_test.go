// Package doctor_test runs assent doctor against real databases, a real SMTP
// server and the fake of Resend. No test reaches past loopback.
package doctor_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	publicOrigin = "https://news.assent.test"
	webhookURL   = publicOrigin + "/webhooks/resend"
	sendingKey   = "re_fake_sending_only"
	reader       = "ada@reader.test"

	proxied = "trusted_proxies = [\"127.0.0.1\"]\n"
	list    = `
[[lists]]
key = "notes"
name = "Notes"
consent_text = "Send me Notes."
form_version = "1"
policy_version = "1"
`
	syncedList = list + "resend_topic_id = \"topic\"\nresend_segment_id = \"segment\"\n"
)

func run(t *testing.T, env map[string]string, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	result := program.Run(t.Context(), env, append([]string{"doctor"}, args...)...)
	expectNoSecret(t, env, result.Printed())
	return result.Exit, result.Stdout, result.Stderr
}

// command runs it with --json, and holds the exit code to the findings.
func command(t *testing.T, env map[string]string, args ...string) doctor.Report {
	t.Helper()
	exit, stdout, stderr := run(t, env, append(args, "--json")...)
	var result struct {
		OK       bool
		Findings doctor.Report
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatalf("%v in %q, with %q", err, stdout, stderr)
	}
	if failures := result.Findings.Count(doctor.Failed); result.OK != (failures == 0) || exit != min(failures, 1) {
		t.Errorf("exit code %d for %s", exit, stdout)
	}
	return result.Findings
}

// inProcess is a doctor as a running server has one. A handler plays its origin.
func inProcess(t *testing.T, env map[string]string) doctor.Doctor {
	t.Helper()
	cfg, report := doctor.Settings(env)
	if cfg == nil {
		t.Fatal(report)
	}
	client := resend.New(resend.Options{APIKey: cfg.Resend.APIKey, BaseURL: cfg.Resend.BaseURL})
	t.Cleanup(client.Close)
	return doctor.Doctor{Config: cfg, Resend: client, Transport: answering(http.StatusOK, "ok\n")}
}

func answering(status int, body string) http.RoundTripper {
	return resendtest.HandlerTransport(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		w.Write([]byte(body))
	}))
}

// deploySound is a public deployment that sends and syncs through Resend, with nothing wrong.
func deploySound(t *testing.T, options resendtest.Options) *harness.Deployment {
	t.Helper()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Local(proxied+syncedList).With("ASSENT_ORIGIN", publicOrigin))
	options.SendOnlyKey, options.Domains = sendingKey, []string{"example.org"}
	fake := d.MailThroughResend(t, options)
	fake.CreateTopic(resendtest.Topic{ID: "topic"})
	fake.CreateSegment("segment")
	fake.SetEndpoint(resendtest.Endpoint{URL: webhookURL, Hold: true})
	return d
}

// expectTrouble wants exactly these warnings and failures, each as "status check: some of its words".
func expectTrouble(t *testing.T, report doctor.Report, want ...string) {
	t.Helper()
	trouble := slices.DeleteFunc(slices.Clone(report), func(f doctor.Finding) bool { return f.Status == doctor.OK || f.Status == doctor.Skipped })
	if len(trouble) != len(want) {
		t.Errorf("got %+v, want %q", trouble, want)
	}
	for _, finding := range trouble {
		if finding.Fix == "" {
			t.Errorf("%+v has no fix", finding)
		}
	}
	expectFindings(t, trouble, want...)
}

// expectFindings wants at least these.
func expectFindings(t *testing.T, report doctor.Report, want ...string) {
	t.Helper()
	for _, text := range want {
		head, words, _ := strings.Cut(text, ": ")
		if !slices.ContainsFunc(report, func(f doctor.Finding) bool {
			return string(f.Status)+" "+string(f.Check) == head && strings.Contains(f.Message+" "+f.Fix, words)
		}) {
			t.Errorf("no %q in %+v", text, report)
		}
	}
}

// password is in every URL that has one of the tests' own.
const password = "hunter2-pa55word"

func expectNoSecret(t *testing.T, env map[string]string, text string) {
	t.Helper()
	secrets := append(strings.Split(env["ASSENT_SECRET_KEY"], ","), password, resendtest.WebhookSecret,
		env["ASSENT_API_KEY"], env["ASSENT_RESEND_API_KEY"], env["ASSENT_RESEND_WEBHOOK_SECRET"])
	for _, secret := range secrets {
		if secret != "" && strings.Contains(text, secret) {
			t.Errorf("the secret %q is in %s", secret, text)
		}
	}
}
