package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// surging holds all mail but the first.
const surging = "[limits]\nsurge_per_hour = 1\nchallenge = \"off\"\nip_per_minute = 0\n"

const held, failed = "/console/outbox?show=held", "/console/outbox?show=failed"

func TestHeldMailIsExplainedAndCanBeReleasedOrDiscarded(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(surging+weekly))
		s.Subscribe(t, "first@example.org", "weekly").Expect(t, http.StatusAccepted)
		s.Drain(t)
		for _, email := range []string{ana, ben, cy, dee} {
			s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
		}
		o := newOperator(t, s)
		o.await("/console", "4 mails held back").shows("There is a rush of signups")
		o.find(ana).shows("The mail is held back")
		s.Clock.Advance(time.Minute)
		s.Subscribe(t, "first@example.org", "weekly").Expect(t, http.StatusAccepted)
		o.find("first@example.org").shows("There was a rush of signups, and they already had a link")

		o.open(held).press("Release Confirmation mail " + ana).shows("1 item released")
		s.SMTP.Wait(t, ana)
		stale := o.open(held)
		stale.press("Discard Confirmation mail "+ben).shows("Discard this?", ben).press("Discard").shows("1 item discarded").lacks(ben)
		stale.press("Release Confirmation mail " + ben).shows("left the outbox already")
		o.find(ben).shows("The mail was not sent", "discarded it", "In the console: Discard in the outbox")

		o.open(held).press("Release all").shows("2 items released")
		s.Drain(t)
		expect.Equal(t, "mails", s.SMTP.Count(), 4)
	})
}

func TestTheOutboxIsPagedAndDiscardingAllOfItAsksFirst(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(surging+weekly))
		for i := range 53 {
			s.Subscribe(t, fmt.Sprintf("bot%02d@example.org", i), "weekly").Expect(t, http.StatusAccepted)
		}
		s.SMTP.Wait(t, "bot00@example.org")
		o := newOperator(t, s)
		p := o.open(held).shows("bot52@", "bot03@").lacks("bot02@")
		links := harness.Elements(p.Root, "a")
		o.open(harness.Attributes(links[len(links)-1])["href"]).shows("bot02@", "bot01@").lacks("bot03@", "Show older")

		asked := p.press("Discard all").shows("cannot undo")
		expect.Equal(t, "held mails", s.Count(t, `jobs WHERE state = 'held'`), 52)
		asked.press("Discard all").shows("52 items discarded")
		s.Drain(t)
		expect.Equal(t, "mails", s.SMTP.Count(), 1)
	})
}

func TestStuckMailNeedsAttentionUntilItIsRetried(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(surging+weekly))
		o := newOperator(t, s)
		o.await("/console", "Nothing needs your attention")
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		s.Drain(t)
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Subscribe(t, cy, "weekly").Expect(t, http.StatusAccepted)
		s.Exec(t, `UPDATE jobs SET state = 'dead', problem = 'the message was refused'`)
		o.await("/console", "2 mails could not be sent")
		o.open(failed).shows("The message was refused.").press("Retry Confirmation mail " + ben)
		s.SMTP.Wait(t, ben)
		s.Drain(t)

		s.SMTP.Stop()
		o.open(failed).press("Retry all").shows("1 item being tried again")
		s.Clock.Advance(6 * time.Minute)
		o.await("/console", "1 mail waiting to be sent")
		o.await("/console/outbox", cy)
		o.await(o.find(cy).url, "The last try did not work")
		o.post("/console/outbox", url.Values{"form_token": {o.formToken()}, "job": {"all"}, "do": {"confirm"}}).has(http.StatusUnprocessableEntity)
	})
}

func TestAPausedProviderAndAFailingWebhookNeedAttention(t *testing.T) {
	t.Parallel()
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	t.Cleanup(app.Close)
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = \"whsec_YXNzZW50LXRlc3Qtc2lnbmluZy1rZXkh\"\n", app.URL)))
	s.SMTP.RefuseSender("550 5.7.1 Sender not allowed")
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	o := newOperator(t, s)
	o.await("/console", "Your mail service is refusing mail").shows("Sender not allowed", "ASSENT_FROM", "once it takes them again")
	o.find(ana).shows("your mail service is taking none")
	o.await("/console/outbox", "Message to your app")
	s.Clock.Advance(11 * time.Minute)
	o.await("/console", "1 message waiting to reach your app")
}

func TestTheCheckupRunsOnDemandAndEveryReplicaShowsIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(weekly))
		s, other := d.Start(t), d.Start(t)
		o := newOperator(t, s)
		p := o.open("/console/checkup").shows("No check-up yet")
		expect.Equal(t, "connections to the mail server", s.SMTP.Accepted(), 0)

		s.SMTP.RefuseSender("550 5.7.1 Sender not allowed")
		p.press("Run the check-up")
		o.on(other).await("/console/checkup", "1 fault").shows("Mail server Fault", "Fix:")
		o.open("/console").shows("The last check-up found 1 fault")
	})
}

func TestAPendingRestoreIsExplained(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	s.Stop()
	s.Exec(t, `UPDATE marks SET value = 'elsewhere' WHERE name = 'home'`)
	o := newOperator(t, s.Start(t))
	o.open("/console").shows("until the restore is finished")
	o.find(ana).shows("until the restore is finished")
	o.open("/console/export").press("Download").has(http.StatusServiceUnavailable).shows("brought back from a backup")
	o.open("/console/checkup").press("Run the check-up")
	o.await("/console/checkup", "The check-up ran").shows("1 fault", "Restore Fault", "nothing is sent")
}
