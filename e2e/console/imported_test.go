package console

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	topic     = "topic-weekly"
	joinTopic = "These files mark everyone who has left"
)

// startSyncing gives The Weekly a topic, and Workshops none.
func startSyncing(t *testing.T) (*harness.Replica, *resendtest.Fake) {
	t.Helper()
	d := harness.Deploy(t, harness.SQLite, harness.Local(weekly+`resend_topic_id = "`+topic+`"`+offers))
	d.AddResend(t, resendtest.Options{}).CreateTopic(resendtest.Topic{ID: topic})
	return d.Start(t), d.Resend
}

func TestTheOperatorDecidesOnReadersWhoMayHaveLeftTheTopic(t *testing.T) {
	t.Parallel()
	s, fake := startSyncing(t)
	fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{topic: false}}, ana)
	b, o := newTab(t, s), newOperator(t, s)
	expect.NoText(t, b.open("/console/import").fill("#list", "Work").text(), joinTopic)
	importForm := func() *tab {
		return b.open("/console/import").choose(oldList).fill("#list", "The").fill("#consent_source", "Old form").shows(joinTopic)
	}
	importForm().submit("Preview the import", "would pass 2 readers on to Resend").submit("Import into", "is passing 2 readers")

	o.await("/console", "No broadcasts go to 1 imported reader until you decide").shows(joinTopic).lacks("did not reach")
	b.open("/console").fits("unclear-overview")
	o.await(failed, "Imported reader who may have left").shows(ana, joinTopic).lacks("--", "Retry Imported")
	b.open(failed).fits("unclear-outbox")
	b.find(ana).shows("They get no broadcasts until you decide", "switched off for them").fits("unclear-reader")

	importForm().submit("Preview the import", "No broadcasts go to 1 reader").shows("would change nothing").fits("unclear-import").
		do(chromedp.Click(chromedp.CSS("[name=join_topic]"))).submit("Preview the import", "would pass 1 reader")
	expect.Equal(t, "a broadcast after the preview", fake.WouldSend(ana, topic, ""), false)
	b.submit("Import into", "The import is done")
	harness.Eventually(t, "she is in the topic", func() bool { return fake.WouldSend(ana, topic, "") })
	o.await("/console", "Nothing needs your attention")
	o.open("/console/activity").shows("Import 1 file into The Weekly, switching its topic on at Resend")

	body, contentType := uploadOf(o.formToken(), oldList, "list", "offers", "consent_source", "Old form", "join_topic", "on")
	o.send(http.MethodPost, "/console/import", body, "Content-Type", contentType).shows("Import into Workshops").lacks("on to Resend")
}

// With no list at Resend, no worker takes the jobs away.
func TestAnImportsBacklogNeedsAttentionOnlyOnceItFails(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(surging+weekly))
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.Drain(t)
	for _, kind := range []string{"sync-imported", "sync-imported-opt-out", "bulk-sync", "sync"} {
		s.Subscribe(t, kind+"@example.org", "weekly").Expect(t, http.StatusAccepted)
		s.Exec(t, `UPDATE jobs SET kind = '`+kind+`', state = 'ready' WHERE kind = 'mail'`)
	}
	s.Exec(t, `UPDATE jobs SET state = 'batched' WHERE kind = 'sync-imported'`)
	s.Clock.Advance(9 * time.Hour)
	o := newOperator(t, s)
	o.open("/console/import").lacks(joinTopic)
	o.await("/console", "1 update waiting to reach Resend").lacks("unsubscribe waiting")
	o.await("/console/outbox", "Transfer of an import to Resend").lacks("bundle").
		shows("Hold your next issue", "Imported reader for Resend", "Goes with the rest of the import", "Imported unsubscribe for Resend", "In line with the rest")

	s.Exec(t, `UPDATE jobs SET state = 'dead' WHERE kind LIKE 'sync-imported%'`)
	o.await("/console", "1 unsubscribe did not reach Resend").shows("1 update did not reach Resend")
}
