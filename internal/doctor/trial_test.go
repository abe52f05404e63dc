package doctor

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	netmail "net/mail"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// otherResend is a Resend that differs from the fake in one way, by changing requests before the fake gets them.
type otherResend struct {
	http.RoundTripper
	change func(request *http.Request, body string) string
}

func (o otherResend) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewBufferString(o.change(request, string(body))))
	return o.RoundTripper.RoundTrip(request)
}

func replacing(from, to string) func(*http.Request, string) string {
	return func(_ *http.Request, body string) string { return strings.ReplaceAll(body, from, to) }
}

func TestTheTrialFindsEachAssumptionThatFailsAndLeavesNothing(t *testing.T) {
	type unknowns = resendtest.Unknowns
	for name, c := range map[string]struct {
		team      resendtest.Options
		change    func(*http.Request, string) string
		fault     resendtest.Fault
		stopAfter time.Duration
		// want is the first finding that is not ok, as its status and a part of its message.
		want string
	}{
		"as assumed": {team: resendtest.Options{ImportTime: 10 * time.Second, LogLag: 30 * time.Second, EventLag: time.Second}},
		"the other readings of its docs": {team: resendtest.Options{ContactLag: 2 * time.Second, Unknowns: unknowns{
			HideUntouchedTopics: true, RefuseSecondAdd: true, RefuseNonMemberRemoval: true, DeleteMissingSucceeds: true,
			SkippedRowsJoin: true, NoOpsFireEvents: true, ChangesFireContactUpdated: true,
		}}},
		"slow reads":             {team: resendtest.Options{TopicLag: 8 * time.Second}, want: "failed: one topic shows"},
		"late events":            {team: resendtest.Options{EventLag: 8 * time.Second}, want: "warning: lacks contact.deleted"},
		"no event log":           {team: resendtest.Options{Unknowns: unknowns{NoEventLog: true}}, want: "warning: event log"},
		"no suppression list":    {team: resendtest.Options{Unknowns: unknowns{NoSuppressionList: true}}, want: "warning: suppression list"},
		"no imports":             {team: resendtest.Options{Unknowns: unknowns{NoImports: true}}, want: "skipped: one by one"},
		"topics for everybody":   {change: replacing(`_subscription":"opt_out`, `_subscription":"opt_in`), want: "failed: in no topic"},
		"a name resubscribes":    {change: replacing(`{"first_name"`, `{"unsubscribed":false,"first_name"`), want: "failed: outlasts"},
		"an import resubscribes": {change: replacing("\r\nskip\r\n", "\r\nupsert\r\n"), want: "failed: An import"},
		"no idempotency": {want: "failed: new mail", change: func(request *http.Request, body string) string {
			request.Header.Del("Idempotency-Key")
			return body
		}},
		"no room for a segment": {
			fault: resendtest.Error(http.StatusForbidden, "validation_error", "Limit reached.").On(http.MethodPost, "/segments"),
			want:  "skipped: no room",
		},
		"a lost answer":           {fault: resendtest.Drop().AfterEffect().On(http.MethodPost, "/topics"), want: "warning: Could not be tried"},
		"stopped during its file": {team: resendtest.Options{ImportTime: time.Minute}, stopAfter: 45 * time.Second, want: "skipped: stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := resendtest.New(c.team)
				defer fake.Close()
				fake.SetEndpoint(resendtest.Endpoint{URL: "https://news.assent.test" + resend.WebhookPath, Hold: true})
				fake.CreateContacts(resendtest.Contact{}, "reader@reader.test")
				fake.CreateTopic(resendtest.Topic{})
				fake.CreateSegment("")
				fake.Script(c.fault)
				transport := fake.Transport()
				if c.change != nil {
					transport = otherResend{transport, c.change}
				}
				cfg := &config.Config{Sender: config.SenderResend, From: netmail.Address{Address: "news@assent.test"}}
				cfg.Resend.APIKey = resendtest.APIKey
				client := resend.New(resend.Options{APIKey: resendtest.APIKey, BaseURL: resendtest.BaseURL, Transport: transport})
				ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.stopAfter, time.Hour))
				defer cancel()

				report := Doctor{Config: cfg, Resend: client}.TryResend(ctx)
				var first Finding
				for _, finding := range report {
					if finding.Status != OK {
						first = cmp.Or(first, finding)
					}
				}
				status, text, _ := strings.Cut(c.want, ": ")
				if first.Status != Status(status) || !strings.Contains(first.Message, text) || report[len(report)-1].Status != OK {
					t.Errorf("got %+v, want %q and a clean end, in %+v", first, c.want, report)
				}
				fake.Advance(time.Hour)
				expectOnlyTheTeamsOwn(t, fake)
			})
		})
	}
}

func expectOnlyTheTeamsOwn(t *testing.T, fake *resendtest.Fake) {
	t.Helper()
	if fake.ContactCount() != 1 || len(fake.Topics()) != 1 || len(fake.Segments()) != 1 {
		t.Errorf("%d contacts, the topics %v and the segments %v are left", fake.ContactCount(), fake.Topics(), fake.Segments())
	}
	for _, webhook := range fake.TakeWebhooks() {
		if !strings.HasSuffix(webhook.Email, "@resend.dev") || fake.IsSuppressed(webhook.Email) {
			t.Errorf("%s was touched, or is left suppressed", webhook.Email)
		}
	}
}
