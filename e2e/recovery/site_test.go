package recovery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
	eve = "eve@example.org"
	fay = "fay@example.org"
	gus = "gus@example.org"
	hal = "hal@example.org"
)

// site is a deployment with the lists weekly and offers. On SQLite its secret key is generated.
type site struct {
	*harness.Replica
	t      *testing.T
	folder string
	resend *resendtest.Fake
}

func settings(synced bool) string {
	text := "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nmailbox_per_day = 0\nsurge_per_hour = 0\n"
	for _, list := range []string{"weekly", "offers"} {
		text += fmt.Sprintf("[[lists]]\nkey = %q\nname = %[1]q\nconsent_text = \"Send it.\"\nform_version = \"1\"\npolicy_version = \"1\"\n", list)
		if synced {
			text += fmt.Sprintf("resend_topic_id = \"topic-%s\"\nresend_segment_id = \"segment-%[1]s\"\n", list)
		}
	}
	return text
}

func deploy(t *testing.T, db harness.Database) *site {
	t.Helper()
	d := harness.Deploy(t, db, harness.Options{Config: settings(false)})
	s := &site{Replica: &harness.Replica{Deployment: d}, t: t, folder: t.TempDir()}
	if d.Env["ASSENT_DATA_DIR"] = filepath.Join(s.folder, "assent-data"); db == harness.SQLite {
		delete(d.Env, "ASSENT_SECRET_KEY")
	}
	return s
}

func (s *site) start() *site {
	s.t.Helper()
	s.Replica = s.Start(s.t)
	return s
}

func (s *site) withResend() *site {
	s.resend = resendtest.New(resendtest.Options{RateLimit: 1000})
	server := httptest.NewServer(s.resend)
	s.t.Cleanup(server.Close)
	s.t.Cleanup(s.resend.Close)
	for _, list := range []string{"weekly", "offers"} {
		s.resend.CreateTopic(resendtest.Topic{ID: "topic-" + list})
		s.resend.CreateSegment("segment-" + list)
	}
	s.Env["ASSENT_RESEND_API_KEY"], s.Env["ASSENT_RESEND_BASE_URL"] = resendtest.APIKey, server.URL
	s.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = resendtest.WebhookSecret
	s.Configure(s.t, settings(true))
	return s
}

// signUp returns the code in the mail.
func (s *site) signUp(email string, lists ...string) string {
	s.t.Helper()
	s.Subscribe(s.t, email, lists...).Expect(s.t, http.StatusAccepted)
	code := s.SMTP.Wait(s.t, email).Code
	s.Drain(s.t)
	return code
}

func (s *site) confirms(email, code string) bool {
	s.t.Helper()
	reply := s.Do(s.t, http.MethodPost, "/api/newsletter/code", "email="+email+"&code="+code, "Content-Type", "application/x-www-form-urlencoded")
	return strings.Contains(reply.Header.Get("Location"), "/newsletter/confirmed")
}

func (s *site) join(email string, lists ...string) {
	s.t.Helper()
	if !s.confirms(email, s.signUp(email, lists...)) {
		s.t.Fatalf("%s could not confirm", email)
	}
}

func (s *site) expectStanding(list string, want map[string]string) {
	s.t.Helper()
	for email, reason := range want {
		answer := s.Call(s.t, "/v1/eligibility", object{"list": list, "emails": []string{email}}).Expect(s.t, http.StatusOK).JSON(s.t)
		expect.Equal[any](s.t, email+" on "+list, answer["data"].([]any)[0].(object)["reason"], reason)
	}
}

// expectPaused returns once the server has declined to start its workers.
func (s *site) expectPaused() {
	s.t.Helper()
	reply := s.Call(s.t, "/v1/eligibility", object{"list": "weekly", "emails": []string{ana}}).Expect(s.t, http.StatusServiceUnavailable)
	expect.Equal(s.t, "the code", reply.JSON(s.t)["code"], "restore_pending")
	harness.Eventually(s.t, "the server says that it waits", func() bool { return strings.Contains(s.Logs.String(), "nothing is sent or synced") })
}

func (s *site) feedAfter(seq int) harness.Reply {
	s.t.Helper()
	return s.Read(s.t, fmt.Sprint("/v1/events?after=", seq))
}

func (s *site) lastSeq() int {
	s.t.Helper()
	_, last, err := s.Store.FeedSpan(s.t.Context())
	expect.NoError(s.t, err)
	return last
}

func (s *site) awaitSyncs() {
	s.t.Helper()
	db := s.SQL(s.t)
	defer db.Close()
	harness.Eventually(s.t, "all is synced", func() bool { return harness.CountRows(s.t, db, `jobs WHERE kind <> 'reconcile'`) == 0 })
}
