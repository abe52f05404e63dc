package resendsync_test

import (
	"database/sql"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
	eve = "eve@example.org"
)

const (
	sendOnlyKey    = "re_fake_send_only"
	reconcileEvery = 20 * time.Minute
)

// list is a list and where it is at Resend.
type list struct{ key, topic, segment string }

var (
	weekly = list{"weekly", "topic-weekly", "segment-weekly"}
	offers = list{"offers", "topic-offers", "segment-offers"}
	// everything stands for all lists in an opt-out.
	everything = list{}
)

func configOf(lists ...list) string {
	config := fmt.Sprintf("reconcile_every = %q\n[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nmailbox_per_day = 0\n", reconcileEvery)
	for _, l := range lists {
		config += fmt.Sprintf("[[lists]]\nkey = %q\nname = %[1]q\nconsent_text = \"Send it.\"\nform_version = \"1\"\npolicy_version = \"1\"\n", l.key)
		if l.topic != "" {
			config += fmt.Sprintf("resend_topic_id = %q\nresend_segment_id = %q\n", l.topic, l.segment)
		}
	}
	return config
}

// unsynced is the config from before Resend was set up.
var unsynced = configOf(list{key: weekly.key}, list{key: offers.key})

// site is a deployment with both lists, and its team at Resend. Mail goes by SMTP, and webhooks arrive at once.
type site struct {
	*harness.Replica
	t      *testing.T
	resend *resendtest.Fake
	db     *sql.DB
	// behind is how far the clocks of the server and the fake trail the real one.
	behind time.Duration
}

// deploy starts no server, so that the test can change the settings first.
func deploy(t *testing.T, db harness.Database, options resendtest.Options) *site {
	t.Helper()
	fake, url := newTeam(t, options)
	for _, l := range []list{weekly, offers} {
		fake.CreateTopic(resendtest.Topic{ID: l.topic})
		fake.CreateSegment(l.segment)
	}
	d := harness.Deploy(t, db, harness.Options{Config: configOf(weekly, offers), Env: map[string]string{
		"ASSENT_ORIGIN":                "https://news.example.org", // never dialled
		"ASSENT_RESEND_API_KEY":        resendtest.APIKey,
		"ASSENT_RESEND_BASE_URL":       url,
		"ASSENT_RESEND_WEBHOOK_SECRET": resendtest.WebhookSecret,
	}})
	s := &site{Replica: &harness.Replica{Deployment: d}, t: t, resend: fake}
	// A command goes by the real clock. From the past, a test can let time pass
	// and still meet it, before the next reconciliation is due.
	s.advance(-reconcileEvery / 2)
	return s
}

func newTeam(t *testing.T, options resendtest.Options) (fake *resendtest.Fake, url string) {
	options.RateLimit, options.SendOnlyKey = 1000, sendOnlyKey
	fake = resendtest.New(options)
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	t.Cleanup(fake.Close)
	return fake, server.URL
}

func start(t *testing.T, db harness.Database) *site {
	t.Helper()
	return deploy(t, db, resendtest.Options{}).start()
}

func (s *site) mailThroughResend() *site {
	s.Env["ASSENT_SMTP_URL"] = ""
	return s
}

// start also waits for the first reconciliation, so that it does not mix with what a test does.
func (s *site) start() *site {
	s.t.Helper()
	s.awaitReconciliation(s.launch)
	return s
}

func (s *site) launch() {
	s.t.Helper()
	s.Replica = s.Start(s.t)
	if s.db == nil {
		s.db = s.SQL(s.t)
	}
	s.postWebhooks()
	s.t.Cleanup(s.loseWebhooks)
}

func (s *site) stop() {
	s.loseWebhooks()
	s.Stop()
}

func (s *site) advance(d time.Duration) {
	s.behind -= d
	s.Clock.Advance(d)
	s.resend.Advance(d)
}
