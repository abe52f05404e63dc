package recovery_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func expectBroadcasts(t *testing.T, s *harness.Replica, want map[string]bool) {
	t.Helper()
	for email, sent := range want {
		expect.Equal(t, "a broadcast reaches "+email, s.Resend.WouldSend(email, "topic-weekly", "segment-weekly"), sent)
	}
}

// withoutKey runs the server as one whose syncs have to wait.
func withoutKey(t *testing.T, s *harness.Replica, do func()) {
	s.Stop()
	s.Env["ASSENT_RESEND_API_KEY"] = ""
	s.Restart(t)
	do()
	s.Stop()
	s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
}

func TestResendAloneBringsBackOptOutsAndNoneIsOverwritten(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db).Restart(t)
		for _, email := range []string{ana, ben, cy, dee} {
			s.JoinByCode(t, email, "weekly")
		}
		s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
		withoutKey(t, s, func() { // the backup owes these opt-ins
			s.JoinByCode(t, eve, "weekly")
			s.JoinByCode(t, fay, "weekly")
		})
		backUp(t, s)

		s.Restart(t).JoinByCode(t, gus, "weekly")
		s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
		s.Leave(t, ana, "weekly")
		s.Leave(t, eve, "weekly")
		s.Call(t, "/v1/erasures", object{"email": cy}).Expect(t, http.StatusOK)
		s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
		s.Resend.Unsubscribe(ben)
		s.Resend.SuppressFor(dee, "complaint")
		restoreBackup(t, s)

		requests := s.Resend.RequestCount()
		expectPaused(t, s.Restart(t))
		run(t, s, "assent reconcile", 1, "has been restored")
		expect.Equal(t, "requests before finish", s.Resend.RequestCount(), requests)

		s.Resend.Script(resendtest.Stall().On(http.MethodGet, "/contacts/*/topics"))
		interrupted := shell(t, s, "exec assent restore finish")
		expect.NoError(t, interrupted.Start())
		harness.Eventually(t, "it reads a contact's topics", func() bool {
			last := s.Resend.Requests()[s.Resend.RequestCount()-1]
			return s.Resend.RequestCount() > requests && strings.HasPrefix(last.Path, "/contacts/") && strings.HasSuffix(last.Path, "/topics")
		})
		expect.NoError(t, interrupted.Process.Signal(os.Interrupt))
		expect.Equal(t, "the interrupted run fails", interrupted.Wait() != nil, true)
		s.Resend.Release()
		expectPaused(t, s)
		for _, request := range s.Resend.Requests()[requests:] {
			expect.Equal(t, "a request before all was read", request.Method, http.MethodGet)
		}

		run(t, s, "assent restore finish", 0, "In a segment, not the ledger:  1", "No log had a recovery record")
		s.ExpectEligibility(t, "weekly", map[string]string{
			ana: "unsubscribed", ben: "unsubscribed_globally", cy: "unsubscribed_globally", dee: "suppressed", eve: "unsubscribed", fay: "confirmed", gus: "not_subscribed",
		})
		s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
		expectBroadcasts(t, s, map[string]bool{ana: false, ben: false, cy: false, dee: false, eve: false, fay: true, gus: true})
	})
}

func TestTheLogBringsBackWhatResendDoesNotShow(t *testing.T) {
	t.Parallel()
	s := deploySynced(t, harness.SQLite).Restart(t)
	s.JoinByCode(t, ana, "weekly")
	s.JoinByCode(t, ben, "weekly")
	s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
	withoutKey(t, s, func() { s.JoinByCode(t, cy, "weekly") }) // she never reaches Resend
	backUp(t, s)

	s.Resend.CreateContacts(resendtest.Contact{}, dee)
	withoutKey(t, s, func() {
		s.Resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + "/webhooks/resend"})
		s.Resend.Bounce(ana, true)
		expect.NoError(t, s.Resend.WaitForWebhooks(t.Context()))
		s.Resend.SetEndpoint(resendtest.Endpoint{})
		s.Leave(t, ben, "weekly")
		s.Leave(t, dee, "offers")
	})
	restoreBackup(t, s)

	s.Configure(t, strings.Replace(settings(true), "topic-offers", "typo", 1))
	run(t, s, "assent restore finish --log assent.log.1", 1, "still pending", "resend_topic_id of list offers")
	s.Configure(t, settings(true))
	run(t, s, "assent restore finish --log assent.log.1", 0)
	expectBroadcasts(t, s, map[string]bool{ben: false, cy: true})
	s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ana: "suppressed", ben: "unsubscribed", cy: "confirmed"})
	_, kept := s.Resend.Contact(dee)
	expect.Equal(t, "the contact of one who left and was not erased stays", kept, true)
}

func TestARestoreIsFinishedOnlyOnceItsOptOutsHaveReachedResend(t *testing.T) {
	t.Parallel()
	s := deploySynced(t, harness.SQLite).Restart(t)
	s.JoinByCode(t, ana, "weekly")
	s.AwaitRows(t, `jobs WHERE kind <> 'reconcile'`, 0)
	withoutKey(t, s, func() { s.Leave(t, ana, "weekly") }) // nothing else is owed, so nothing else is waited for
	backUp(t, s)
	restoreBackup(t, s)
	expectBroadcasts(t, s, map[string]bool{ana: true})

	s.Resend.Script(resendtest.Locked().On(http.MethodPatch, "/contacts/*/topics"))
	run(t, s, "assent restore finish", 0)
	expectBroadcasts(t, s, map[string]bool{ana: false})
}
