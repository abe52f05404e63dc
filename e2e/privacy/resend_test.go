package privacy_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// synced is a site whose weekly list is kept at a fake of Resend.
type synced struct {
	site
	fake           *resendtest.Fake
	topic, segment string
}

func addResend(t *testing.T, d *harness.Deployment) *resendtest.Fake {
	fake := resendtest.New(resendtest.Options{RateLimit: 1000, TopicLag: -1})
	api := httptest.NewServer(fake)
	t.Cleanup(api.Close)
	t.Cleanup(fake.Close)
	d.Env["ASSENT_RESEND_API_KEY"], d.Env["ASSENT_RESEND_BASE_URL"] = resendtest.APIKey, api.URL
	return fake
}

func startSynced(t *testing.T, db harness.Database) synced {
	t.Helper()
	d := deploy(t, db, "")
	s := synced{fake: addResend(t, d)}
	s.topic, s.segment = s.fake.CreateTopic(resendtest.Topic{}), s.fake.CreateSegment("")
	d.Configure(t, top+weekly+"resend_topic_id = \""+s.topic+"\"\nresend_segment_id = \""+s.segment+"\"\n"+offers+noLimits)
	s.site = launch(t, d)
	s.fake.SetEndpoint(resendtest.Endpoint{URL: s.URL + "/webhooks/resend"})
	harness.Eventually(t, "the first reconciliation is over", func() bool { return strings.Contains(s.Logs.String(), "reconciled with Resend") })
	return s
}

// settle waits for every job that ends, and moves the clock past the waits of those that no worker holds.
func (s site) settle(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "no job is left", func() bool {
		if s.count(t, "jobs WHERE lease IS NOT NULL") == 0 {
			s.Clock.Advance(200 * time.Millisecond)
		}
		return s.count(t, "jobs WHERE kind <> 'reconcile'") == 0
	})
}

// expectMailable waits for the jobs and their webhooks, and returns the contact.
func (s synced) expectMailable(t *testing.T, email string) resendtest.Contact {
	t.Helper()
	s.settle(t)
	awaitWebhooks(t, s.fake)
	s.settle(t)
	expect.Equal(t, "a broadcast reaches "+email, s.fake.WouldSend(email, s.topic, s.segment), true)
	s.expectStanding(t, email, "confirmed", "not_subscribed")
	contact, _ := s.fake.Contact(email)
	return contact
}

func TestErasureDeletesTheContactAtResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.joinAsZora(t)
		for _, email := range []string{ana, ben, cy} {
			s.join(t, email, "weekly")
		}
		s.prove(t, "42", cy)
		s.expectMailable(t, zora)
		expect.Equal(t, "contacts", s.fake.ContactCount(), 4)

		s.erase(t, object{"email": strings.ToUpper(zora), "keep": "nothing"})
		s.erase(t, object{"user_id": "42", "keep": "proof"})
		expectInOrder(t, s.assent(t, "erase", ana).expectExit(t, 0).stderr, "deletes the contact at Resend")

		s.expectMailable(t, ben)
		expect.Equal(t, "contacts", s.fake.ContactCount(), 1)
		// Resend's news of the deletions names each of them once more.
		s.expectNoTrace(t, append([]string{ana, cy}, zorasData...)...)
	})
}

func TestCommandWithoutResendsKeyStillHasTheContactDeleted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.join(t, ana, "weekly")
		s.expectMailable(t, ana)

		operators := maps.Clone(s.Env)
		delete(operators, "ASSENT_RESEND_API_KEY")
		delete(operators, "ASSENT_RESEND_BASE_URL")
		erased := run(t, operators, "erase", ana).expectExit(t, 0)
		s.settle(t)
		expect.Equal(t, "contacts", s.fake.ContactCount(), 0)
		expectInOrder(t, erased.stderr, "deletes the contact at Resend")
	})
}

func TestContactIsDeletedAfterAnOutageAndAReturningReaderGetsANewOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.joinAsZora(t)
		s.join(t, ana, "weekly")
		old := s.expectMailable(t, zora)

		// Only deleting fails, so nothing but Assent keeps the returning reader off the doomed contact.
		s.fake.StartOutage(resendtest.Unavailable().On(http.MethodDelete, ""))
		s.erase(t, object{"email": zora})
		s.erase(t, object{"email": ana})
		s.erase(t, object{"email": strings.ToUpper(ana)}) // a repeat must not lose the contact
		harness.Eventually(t, "deleting has failed", func() bool { return s.count(t, "jobs WHERE problem IS NOT NULL") > 0 })
		s.expectNoTrace(t, append([]string{ana}, zorasData...)...)

		s.join(t, zora, "weekly")
		harness.Eventually(t, "the new sync has had a turn", func() bool {
			return s.count(t, "jobs WHERE kind = 'sync' AND (run_at = created_at OR lease IS NOT NULL)") == 0
		})
		expect.Equal(t, "contacts during the outage", s.fake.ContactCount(), 2)
		s.fake.EndOutage()

		fresh := s.expectMailable(t, zora)
		if fresh.ID == old.ID || fresh.FirstName != "" {
			t.Errorf("the contact is %+v, and was %+v before the erasure", fresh, old)
		}
		expect.Equal(t, "contacts", s.fake.ContactCount(), 1)
		s.expectLedger(t, zora, "opt_in weekly form")
	})
}

func TestContactThatLandsAfterItsErasureIsDeletedToo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.fake.Script(resendtest.Drop().LandsAfter(time.Hour).On(http.MethodPost, "/contacts"))
		s.join(t, ana, "weekly")
		harness.Eventually(t, "creating is in doubt", func() bool { return s.count(t, "jobs WHERE kind = 'sync' AND problem IS NOT NULL") > 0 })

		s.erase(t, object{"email": ana})
		harness.Eventually(t, "deleting has had a turn", func() bool {
			return s.count(t, "jobs WHERE kind = 'erase-contact' AND (run_at = created_at OR lease IS NOT NULL)") == 0
		})
		s.fake.Advance(time.Hour)
		expect.Equal(t, "contacts once the write has landed", s.fake.ContactCount(), 1)
		s.settle(t)
		expect.Equal(t, "contacts", s.fake.ContactCount(), 0)
	})
}

func TestFrozenBatchIsNotSentToAnErasedMember(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.SMTP.RefuseSender("421 4.3.2 Service not available")
		for _, email := range []string{ana, zora, ben} {
			s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
		}
		s.Stop()
		s.Clock.Advance(time.Minute)

		// The next server finds the three waiting, and Resend certainly refuses their batch.
		s.Env["ASSENT_SMTP_URL"] = ""
		fake := addResend(t, s.Deployment)
		fake.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests."))
		s = s.restart(t, usual)
		harness.Eventually(t, "the batch has failed", func() bool { return s.count(t, "jobs WHERE kind = 'batch' AND problem IS NOT NULL") > 0 })
		s.Stop()
		expect.Equal(t, "mails in the batch", s.count(t, "jobs WHERE state = 'batched'"), 3)

		s.assent(t, "erase", zora).expectExit(t, 0)
		fake.EndOutage()
		s = s.restart(t, usual)
		s.settle(t)
		for email, want := range map[string]int{ana: 1, zora: 0, ben: 1} {
			expect.Equal(t, "mails to "+email, len(fake.MailsTo(email)), want)
		}
		s.expectNoTrace(t, "zora.quill")
	})
}
