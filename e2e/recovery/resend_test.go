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

func (s *site) expectBroadcasts(want map[string]bool) {
	s.t.Helper()
	for email, sent := range want {
		expect.Equal(s.t, "a broadcast reaches "+email, s.resend.WouldSend(email, "topic-weekly", "segment-weekly"), sent)
	}
}

// withoutKey runs the server as one whose syncs have to wait.
func (s *site) withoutKey(do func()) {
	s.Stop()
	s.Env["ASSENT_RESEND_API_KEY"] = ""
	s.start()
	do()
	s.Stop()
	s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
}

func TestResendAloneBringsBackOptOutsAndNoneIsOverwritten(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).withResend().start()
		for _, email := range []string{ana, ben, cy, dee} {
			s.join(email, "weekly")
		}
		s.awaitSyncs()
		s.withoutKey(func() { // the backup owes these opt-ins
			s.join(eve, "weekly")
			s.join(fay, "weekly")
		})
		s.backUp()

		s.start().join(gus, "weekly")
		s.awaitSyncs()
		s.Leave(s.t, ana, "weekly")
		s.Leave(s.t, eve, "weekly")
		s.Call(t, "/v1/erasures", object{"email": cy}).Expect(t, http.StatusOK)
		s.awaitSyncs()
		s.resend.Unsubscribe(ben)
		s.restore()

		requests := s.resend.RequestCount()
		s.start().expectPaused()
		s.run("assent reconcile", 1, "has been restored")
		expect.Equal(t, "requests before finish", s.resend.RequestCount(), requests)

		s.resend.Script(resendtest.Stall().On(http.MethodGet, "/contacts/*/topics"))
		interrupted := s.shell("exec assent restore finish")
		expect.NoError(t, interrupted.Start())
		harness.Eventually(t, "it reads a contact's topics", func() bool {
			last := s.resend.Requests()[s.resend.RequestCount()-1]
			return s.resend.RequestCount() > requests && strings.HasPrefix(last.Path, "/contacts/") && strings.HasSuffix(last.Path, "/topics")
		})
		expect.NoError(t, interrupted.Process.Signal(os.Interrupt))
		expect.Equal(t, "the interrupted run fails", interrupted.Wait() != nil, true)
		s.resend.Release()
		s.expectPaused()
		for _, request := range s.resend.Requests()[requests:] {
			expect.Equal(t, "a request before all was read", request.Method, http.MethodGet)
		}

		s.run("assent restore finish", 0, "In a segment, not the ledger:  1", "No log had a trace")
		s.expectStanding("weekly", map[string]string{
			ana: "unsubscribed", ben: "unsubscribed_globally", cy: "unsubscribed_globally", dee: "confirmed", eve: "unsubscribed", fay: "confirmed", gus: "not_subscribed",
		})
		s.awaitSyncs()
		s.expectBroadcasts(map[string]bool{ana: false, ben: false, cy: false, dee: true, eve: false, fay: true, gus: true})
	})
}

func TestTheLogBringsBackWhatResendDoesNotShow(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).withResend().start()
	s.join(ana, "weekly")
	s.join(ben, "weekly")
	s.awaitSyncs()
	s.withoutKey(func() { s.join(cy, "weekly") }) // she never reaches Resend
	s.backUp()

	s.resend.CreateContacts(resendtest.Contact{}, dee)
	s.withoutKey(func() {
		s.resend.SetEndpoint(resendtest.Endpoint{URL: s.URL + "/webhooks/resend"})
		s.resend.Bounce(ana, true)
		expect.NoError(t, s.resend.WaitForWebhooks(t.Context()))
		s.resend.SetEndpoint(resendtest.Endpoint{})
		s.Leave(s.t, ben, "weekly")
		s.Leave(s.t, dee, "offers")
	})
	s.restore()

	s.Configure(t, strings.Replace(settings(true), "topic-offers", "typo", 1))
	s.run("assent restore finish --log assent.log.1", 1, "still pending", "resend_topic_id of list offers")
	s.Configure(t, settings(true))
	s.run("assent restore finish --log assent.log.1", 0)
	s.expectBroadcasts(map[string]bool{ben: false, cy: true})
	s.start().expectStanding("weekly", map[string]string{ana: "suppressed", ben: "unsubscribed", cy: "confirmed"})
	_, kept := s.resend.Contact(dee)
	expect.Equal(t, "the contact of one who left and was not erased stays", kept, true)
}

func TestARestoreIsFinishedOnlyOnceItsOptOutsHaveReachedResend(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).withResend().start()
	s.join(ana, "weekly")
	s.awaitSyncs()
	s.withoutKey(func() { s.Leave(s.t, ana, "weekly") }) // nothing else is owed, so nothing else is waited for
	s.backUp()
	s.restore()
	s.expectBroadcasts(map[string]bool{ana: true})

	s.resend.Script(resendtest.Locked().On(http.MethodPatch, "/contacts/*/topics"))
	s.run("assent restore finish", 0)
	s.expectBroadcasts(map[string]bool{ana: false})
}
