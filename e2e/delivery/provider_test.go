package delivery_test

import (
	"bytes"
	"cmp"
	"regexp"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// viaResend is a deployment whose mail goes through the fake of Resend.
type viaResend struct{ *harness.Deployment }

// deployResend keeps Resend's own rate limit, unless the options set another.
func deployResend(t *testing.T, db harness.Database, options resendtest.Options) viaResend {
	t.Helper()
	options.RateLimit = cmp.Or(options.RateLimit, 10)
	d := harness.Deploy(t, db, harness.Local(unthrottled))
	d.MailThroughResend(t, options)
	return viaResend{d}
}

// queue leaves the signups' mail waiting and all due, with no replica running,
// so that the next replica finds a backlog. The one that takes them has a relay that is down.
func (d viaResend) queue(t *testing.T, emails ...string) {
	t.Helper()
	d.SMTP.RefuseSender(harness.RelayDown)
	d.Env["ASSENT_SMTP_URL"] = d.SMTP.URL()
	r := d.Start(t)
	subscribeAcross(t, []*harness.Replica{r}, emails)
	r.Stop()
	d.Env["ASSENT_SMTP_URL"] = ""
	d.SMTP.RefuseSender("")
	d.Clock.Advance(pastRetries)
}

func (d viaResend) awaitRequests(t *testing.T, count int) {
	t.Helper()
	harness.Eventually(t, "Resend has been called", func() bool { return len(d.Resend.Requests()) >= count })
}

// expectOneEach waits for the outbox, then checks that these addresses got one mail each, and nobody else any.
func (d viaResend) expectOneEach(t *testing.T, emails ...string) {
	t.Helper()
	d.expectCopies(t, 1, emails...)
}

func (d viaResend) expectCopies(t *testing.T, copies int, emails ...string) {
	t.Helper()
	d.Drain(t)
	for _, email := range emails {
		if got := len(d.Resend.MailsTo(email)); got != copies {
			t.Errorf("%s got %d mails, want %d", email, got, copies)
		}
	}
	if got := d.Resend.MailCount(); got != copies*len(emails) {
		t.Fatalf("%d mails went through Resend, want %d", got, copies*len(emails))
	}
}

// expectRepeats checks that Resend saw one request, at least so many times.
func (d viaResend) expectRepeats(t *testing.T, atLeast int) {
	t.Helper()
	requests := d.Resend.Requests()
	if len(requests) < atLeast {
		t.Fatalf("Resend saw %d requests, want %d or more", len(requests), atLeast)
	}
	for i, request := range requests {
		if first := requests[0]; request.Key == "" || request.Key != first.Key || request.Path != first.Path {
			t.Errorf("request %d went to %s under %q, the first to %s under %q", i, request.Path, request.Key, first.Path, first.Key)
		} else if !bytes.Equal(request.Body, first.Body) {
			t.Errorf("request %d has other bytes than the first", i)
		}
	}
}

var linkLine = regexp.MustCompile(`(?m)^http\S+$`)

func linkIn(mail resendtest.Mail) string { return linkLine.FindString(mail.Text) }
