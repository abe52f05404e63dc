package resendsync_test

import (
	"fmt"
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
	config := fmt.Sprintf("reconcile_every = %q\n", reconcileEvery) + harness.NoLimits
	for _, l := range lists {
		config += harness.PlainList(l.key)
		if l.topic != "" {
			config += fmt.Sprintf("resend_topic_id = %q\nresend_segment_id = %q\n", l.topic, l.segment)
		}
	}
	return config
}

// unsynced is the config from before Resend was set up.
var unsynced = configOf(list{key: weekly.key}, list{key: offers.key})

// deploySynced has both lists at a fake of Resend, and mails by SMTP.
// It starts no server, so that the test can change the settings first.
func deploySynced(t *testing.T, db harness.Database, options resendtest.Options) *harness.Replica {
	t.Helper()
	d := harness.Deploy(t, db, harness.Public(configOf(weekly, offers)))
	options.SendOnlyKey = sendOnlyKey
	d.AddResend(t, options)
	for _, l := range []list{weekly, offers} {
		d.Resend.CreateTopic(resendtest.Topic{ID: l.topic})
		d.Resend.CreateSegment(l.segment)
	}
	// A command goes by the real clock. From the past, a test can let time pass
	// and still meet it, before the next reconciliation is due.
	d.Advance(-reconcileEvery / 2)
	return d.Stopped()
}

func startSynced(t *testing.T, db harness.Database) *harness.Replica {
	t.Helper()
	return launchAndReconcile(t, deploySynced(t, db, resendtest.Options{}))
}

func mailThroughResend(s *harness.Replica) *harness.Replica {
	s.Env["ASSENT_SMTP_URL"] = ""
	return s
}

// launchAndReconcile also waits for the first reconciliation, so that it does not mix with what a test does.
func launchAndReconcile(t *testing.T, s *harness.Replica) *harness.Replica {
	t.Helper()
	awaitReconciliation(t, s, func() { launch(t, s) })
	return s
}

// launch starts the replica. Resend's webhooks then reach it at once.
func launch(t *testing.T, s *harness.Replica) {
	t.Helper()
	s.Restart(t)
	postWebhooks(s)
	t.Cleanup(func() { loseWebhooks(s) })
}

func stop(s *harness.Replica) {
	loseWebhooks(s)
	s.Stop()
}
