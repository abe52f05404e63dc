package privacy_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// synced is a site whose weekly list is kept at a fake of Resend.
type synced struct {
	*harness.Replica
	topic, segment string
}

func startSynced(t *testing.T, db harness.Database) synced {
	t.Helper()
	d := harness.Deploy(t, db, harness.Public(""))
	d.AddResend(t, resendtest.Options{TopicLag: -1})
	s := synced{Replica: d.Stopped()}
	s.topic, s.segment = s.Resend.CreateTopic(resendtest.Topic{}), s.Resend.CreateSegment("")
	d.Configure(t, top+harness.Weekly+"resend_topic_id = \""+s.topic+"\"\nresend_segment_id = \""+s.segment+"\"\n"+harness.Offers+harness.NoLimits)
	s.Restart(t)
	s.Resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + harness.WebhookPath})
	s.AwaitLog(t, "reconciled with Resend", 1)
	return s
}

// settle waits for every job that ends, and moves the clock past the waits of those that no worker holds.
func settle(t *testing.T, s *harness.Replica) {
	t.Helper()
	harness.Eventually(t, "no job is left", func() bool {
		if harness.CountRows(t, s.DB, "jobs WHERE lease IS NOT NULL") == 0 {
			s.Clock.Advance(200 * time.Millisecond)
		}
		return harness.CountRows(t, s.DB, "jobs WHERE kind <> 'reconcile'") == 0
	})
}

// expectMailable waits for the jobs and their webhooks, and returns the contact.
func (s synced) expectMailable(t *testing.T, email string) resendtest.Contact {
	t.Helper()
	settle(t, s.Replica)
	s.AwaitWebhooks(t)
	settle(t, s.Replica)
	expect.Equal(t, "a broadcast reaches "+email, s.Resend.WouldSend(email, s.topic, s.segment), true)
	expectEligibility(t, s.Replica, email, "confirmed", "not_subscribed")
	contact, _ := s.Resend.Contact(email)
	return contact
}

func TestErasureDeletesTheContactAtResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		joinAsZora(t, s.Replica)
		for _, email := range []string{ana, ben, cy} {
			s.Join(t, email, "weekly")
		}
		prove(t, s.Replica, "42", cy)
		s.expectMailable(t, zora)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 4)

		s.Erase(t, object{"email": strings.ToUpper(zora), "keep": "nothing"})
		s.Erase(t, object{"user_id": "42", "keep": "proof"})
		expect.InOrder(t, program.Run(t.Context(), s.Env, "erase", ana).Expect(t, 0).Stderr, "deletes them wherever your lists are synced")

		s.expectMailable(t, ben)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 1)
		// Resend's news of the deletions names each of them once more.
		expectNotStored(t, s.Replica, append([]string{ana, cy}, zorasData...)...)
	})
}

func TestCommandWithoutResendsKeyStillHasTheContactDeleted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Join(t, ana, "weekly")
		s.expectMailable(t, ana)

		operators := maps.Clone(s.Env)
		delete(operators, "ASSENT_RESEND_API_KEY")
		delete(operators, "ASSENT_RESEND_BASE_URL")
		erased := program.Run(t.Context(), operators, "erase", ana).Expect(t, 0)
		settle(t, s.Replica)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 0)
		expect.InOrder(t, erased.Stderr, "deletes them wherever your lists are synced")
	})
}

func TestContactIsDeletedAfterAnOutageAndAReturningReaderGetsANewOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		joinAsZora(t, s.Replica)
		s.Join(t, ana, "weekly")
		old := s.expectMailable(t, zora)

		// Only deleting fails, so nothing but Assent keeps the returning reader off the doomed contact.
		s.Resend.StartOutage(resendtest.Unavailable().On(http.MethodDelete, ""))
		s.Erase(t, object{"email": zora})
		s.Erase(t, object{"email": ana})
		s.Erase(t, object{"email": strings.ToUpper(ana)}) // a repeat must not lose the contact
		harness.Eventually(t, "deleting has failed", func() bool { return s.Count(t, "jobs WHERE problem IS NOT NULL") > 0 })
		expectNotStored(t, s.Replica, append([]string{ana}, zorasData...)...)

		s.Join(t, zora, "weekly")
		harness.Eventually(t, "the new sync has had a turn", func() bool {
			return s.Count(t, "jobs WHERE kind = 'sync' AND (run_at = created_at OR lease IS NOT NULL)") == 0
		})
		expect.Equal(t, "contacts during the outage", s.Resend.ContactCount(), 2)
		s.Resend.EndOutage()

		fresh := s.expectMailable(t, zora)
		if fresh.ID == old.ID || fresh.FirstName != "" {
			t.Errorf("the contact is %+v, and was %+v before the erasure", fresh, old)
		}
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 1)
		expectLedger(t, s.Replica, zora, "opt_in weekly form")
	})
}

func TestContactThatLandsAfterItsErasureIsDeletedToo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Resend.Script(resendtest.Drop().LandsAfter(time.Hour).On(http.MethodPost, "/contacts"))
		s.Join(t, ana, "weekly")
		harness.Eventually(t, "creating is in doubt", func() bool { return s.Count(t, "jobs WHERE kind = 'sync' AND problem IS NOT NULL") > 0 })

		s.Erase(t, object{"email": ana})
		harness.Eventually(t, "deleting has had a turn", func() bool {
			return s.Count(t, "jobs WHERE kind = 'erase-contact' AND (run_at = created_at OR lease IS NOT NULL)") == 0
		})
		s.Resend.Advance(time.Hour)
		expect.Equal(t, "contacts once the write has landed", s.Resend.ContactCount(), 1)
		settle(t, s.Replica)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 0)
	})
}

func TestFrozenBatchIsNotSentToAnErasedMember(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.SMTP.RefuseSender("421 4.3.2 Service not available")
		for _, email := range []string{ana, zora, ben} {
			s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
		}
		s.Stop()
		s.Clock.Advance(time.Minute)

		// The next server finds the three waiting, and Resend certainly refuses their batch.
		s.Env["ASSENT_SMTP_URL"] = ""
		fake := s.AddResend(t, resendtest.Options{TopicLag: -1})
		fake.StartOutage(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests."))
		s = s.Reconfigure(t, usual)
		harness.Eventually(t, "the batch has failed", func() bool { return s.Count(t, "jobs WHERE kind = 'batch' AND problem IS NOT NULL") > 0 })
		s.Stop()
		expect.Equal(t, "mails in the batch", s.Count(t, "jobs WHERE state = 'batched'"), 3)

		program.Run(t.Context(), s.Env, "erase", zora).Expect(t, 0)
		fake.EndOutage()
		s = s.Reconfigure(t, usual)
		settle(t, s)
		for email, want := range map[string]int{ana: 1, zora: 0, ben: 1} {
			expect.Equal(t, "mails to "+email, len(fake.MailsTo(email)), want)
		}
		expectNotStored(t, s, "zora.quill")
	})
}
