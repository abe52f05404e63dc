package doctor_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// impatient is the time-out of a check that is sure to hang.
const impatient = 200 * time.Millisecond

func TestSMTPIsTriedWithoutSending(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Options{Config: proxied + list, Env: map[string]string{"ASSENT_ORIGIN": publicOrigin}})
	relay := smtptest.Start(t, smtptest.Options{Username: "assent", Password: password})
	untrusted := smtptest.Start(t, smtptest.Options{Mode: smtptest.StartTLS})
	expect := func(url string, want ...string) {
		t.Helper()
		d.Env["ASSENT_SMTP_URL"] = url
		report := inProcess(t, d.Env).Run(t.Context())
		expectTrouble(t, report, want...)
		for _, finding := range report {
			expectNoSecret(t, d.Env, finding.Message+finding.Fix)
		}
	}

	expect(relay.URL())
	expect(strings.Replace(relay.URL(), password, password+"x", 1), "failed smtp: user name and password")
	expect("smtp://"+relay.Address()+"?tls=none", "failed smtp: MAIL FROM")
	expect(strings.TrimSuffix(relay.URL(), "?tls=none"), "failed smtp: does not offer STARTTLS")
	expect(untrusted.URL(), "failed smtp: certificate")
	expect("http://assent:"+password+"@"+relay.Address(), "failed smtp: must start with smtp://")

	d.Configure(t, proxied+list+`from = "notes@other.test"`)
	expect(relay.URL())
	relay.RefuseSender("553 5.7.1 Sender address rejected")
	expect(relay.URL(), "failed smtp: change ASSENT_FROM", "failed smtp: change the from of list notes")
	relay.RefuseSender("550 5.4.5 Daily user sending quota exceeded")
	expect(relay.URL(), "failed smtp: A quota of the account is used up")
	if relay.Count() != 0 {
		t.Error("a mail was sent")
	}
}

func TestChecksThatHangRunOutOfTime(t *testing.T) {
	t.Parallel()
	s := deploySound(t, resendtest.Options{})
	s.Env["ASSENT_SMTP_URL"] = s.SMTP.URL()
	s.SMTP.Silence()
	s.Resend.StartOutage(resendtest.Stall())
	examiner := inProcess(t, s.Env)
	examiner.Timeout = impatient
	examiner.Transport = resendtest.HandlerTransport(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	report := examiner.Run(t.Context())
	expectTrouble(t, report, "warning origin: deadline", "failed smtp: deadline", "failed resend_key: deadline")
	expectFindings(t, report, "ok proxies", "skipped topic")
}

func TestSendToSendsOneMailBySMTP(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Options{})
	expectFindings(t, command(t, d.Env, "--send-to", reader), `ok test_mail: "250 2.0.0 OK: queued"`)
	mail := d.SMTP.Wait(t, reader)
	if d.SMTP.Count() != 1 || !strings.Contains(mail.Text, "a test") || strings.Contains(mail.Text+mail.HTML, "://") || mail.Code != "" {
		t.Errorf("got %d mails, the first being %s", d.SMTP.Count(), mail.Raw)
	}

	d.SMTP.RefuseRecipient(reader, "550 5.1.1 User unknown")
	expectFindings(t, command(t, d.Env, "--send-to", reader), "failed test_mail: 550 5.1.1 User unknown")
	for _, bad := range []string{"", "ada", reader + "\r\nBcc: ben@reader.test"} {
		if exit, stdout, stderr := run(t, d.Env, "--send-to="+bad); exit != 2 || stdout != "" || !strings.Contains(stderr, "not an email address") {
			t.Errorf("%q: exit code %d, %q and %q", bad, exit, stdout, stderr)
		}
	}
	d.Env["ASSENT_MAIL"] = "capture"
	expectFindings(t, command(t, d.Env, "--send-to", reader), "failed test_mail: Nothing was sent")
	if d.SMTP.Count() != 1 {
		t.Errorf("got %d mails, want only the first", d.SMTP.Count())
	}

	d.Env["ASSENT_MAIL"] = ""
	d.SMTP.DropNextReply()
	expectFindings(t, command(t, d.Env, "--send-to", "ben@reader.test"), "failed test_mail: may or may not")
}

func TestSendToSendsOneMailByResend(t *testing.T) {
	t.Parallel()
	s := deploySound(t, resendtest.Options{})
	s.Env["ASSENT_ORIGIN"] = ""
	report := command(t, s.Env, "--send-to", reader)
	mails := s.Resend.Mails()
	if len(mails) != 1 || mails[0].To != reader {
		t.Fatalf("got %+v, want one mail", mails)
	}
	expectFindings(t, report, "ok test_mail: "+mails[0].ID)

	s.Env["ASSENT_RESEND_API_KEY"], s.Env["ASSENT_FROM"] = sendingKey, "news@other.test"
	expectFindings(t, command(t, s.Env, "--send-to", reader), "failed test_mail: other.test domain is not verified")
}
