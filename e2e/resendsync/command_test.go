package resendsync_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func (s *site) runReconcile(ctx context.Context, args ...string) outcome {
	code, stdout, stderr := program.Run(ctx, s.Env, append([]string{"reconcile"}, args...)...)
	return outcome{code, stdout, stderr}
}

func (s *site) reconcile(wantCode int, args ...string) outcome {
	s.t.Helper()
	got := s.runReconcile(s.t.Context(), args...)
	if got.code != wantCode {
		s.t.Fatalf("got %+v, want exit code %d", got, wantCode)
	}
	if text := got.stdout + got.stderr; strings.Contains(text, "@example.") {
		s.t.Errorf("an address is in the output: %s", text)
	}
	return got
}

func (s *site) expectReport(got outcome, counts map[string]float64) {
	s.t.Helper()
	want := object{
		"contacts": 0.0, "contacts_not_managed": 0.0, "subscribers": 0.0, "left_at_resend": 0.0,
		"opt_outs_drifted": 0.0, "not_yet_written": 0.0, "segment_members_not_in_ledger": 0.0, "faults": []any{},
		"confirmed_not_in_segment": 0.0, "erased_still_at_resend": 0.0,
	}
	for name, count := range counts {
		want[name] = count
	}
	var report object
	s.decode(got.stdout, &report)
	expect.Equal(s.t, "the report", report, want)
}

// driftReport is what there is to say of drift, with two unmanaged contacts.
var driftReport = map[string]float64{
	"contacts": 8, "contacts_not_managed": 2, "subscribers": 7, "left_at_resend": 3, "opt_outs_drifted": 3, "segment_members_not_in_ledger": 2,
}

// startAdrift ends at the real time, which a command goes by.
func startAdrift(t *testing.T, db harness.Database) *site {
	t.Helper()
	s := start(t, db)
	s.drift()
	s.addUnmanaged("other", 2)
	s.advance(s.behind)
	return s
}

func TestTheCommandMendsBesideARunningServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		s.postWebhooks()
		s.expectReport(s.reconcile(0, "--json"), driftReport)
		s.settle()
		s.expectDriftMended()
	})
}

func TestTheCommandMendsWithNoServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		s.stop()
		got := s.reconcile(0)
		expect.Text(s.t, got.stdout, "Left at Resend, unheard of:    3", "Opt-outs undone at Resend:     3", "8 (2 not managed")
		expect.Text(s.t, got.stderr, "Comparing", "Mending")
		if strings.Contains(got.stderr, "\r") || !strings.HasSuffix(got.stderr, "\n") {
			t.Errorf("the progress in a log is not whole lines: %q", got.stderr)
		}
		expect.Equal(s.t, "syncs left over", s.count("jobs WHERE kind <> 'reconcile'"), 0)
		s.expectReport(s.reconcile(0, "--json"), map[string]float64{"contacts": 8, "contacts_not_managed": 2, "subscribers": 7, "segment_members_not_in_ledger": 2})

		from := s.resend.RequestCount()
		s.launch()
		s.expectDriftMended()
		s.expectNone("writes left to the server", s.writesSince(from))
	})
}

func TestADryRunReportsTheSameAndChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		before, from := s.Dump(s.t), s.resend.RequestCount()
		s.expectReport(s.reconcile(0, "--dry-run", "--json"), driftReport)
		s.stop()
		expect.Text(s.t, s.reconcile(0, "--dry-run").stdout, "Left at Resend, unheard of:    3", "dry run")
		expect.Equal(s.t, "the database", s.Dump(s.t), before)
		s.expectNone("writes", s.writesSince(from))
	})
}

func TestAReadThatLagsBehindOurOptInIsNotReportedAsAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.advance(s.behind)
		s.join(ana, weekly)
		s.settle()
		s.expectReport(s.reconcile(0, "--dry-run", "--json"), map[string]float64{"contacts": 1, "subscribers": 1})
	})
}

func TestAStoppedCommandGoesOnWhereItLeftOff(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.addUnmanaged("other", 250)
		s.stop()

		ctx, interrupt := context.WithCancel(t.Context())
		var command sync.WaitGroup
		var stopped outcome
		from := s.stallSecondPage(func() { command.Go(func() { stopped = s.runReconcile(ctx) }) })
		interrupt()
		command.Wait()
		expect.Equal(s.t, "the exit code", stopped.code, 1)
		expect.Text(s.t, stopped.stderr, "the next run goes on from here")

		s.expectReport(s.reconcile(0, "--json"), map[string]float64{"contacts": 250, "contacts_not_managed": 250, "segment_members_not_in_ledger": 250})
		expect.Equal(s.t, "listings", s.listings(from), []int{1, 2, 1})
	})
}

func TestACommandThatIsStoppedWhileMendingLeavesTheRestToTheServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.stop()
		s.resend.LeaveTopic(ana, weekly.topic)
		s.advance(s.behind)

		ctx, interrupt := context.WithCancel(t.Context())
		var command sync.WaitGroup
		var stopped outcome
		s.awaitStall("GET", "/contacts/*", func() { command.Go(func() { stopped = s.runReconcile(ctx) }) })
		interrupt()
		s.resend.Release()
		command.Wait()
		expect.Equal(s.t, "the exit code", stopped.code, 1)
		expect.Text(s.t, stopped.stderr, "stopped")

		s.launch()
		s.settle()
		s.expectOnly(ana, offers)
	})
}

func TestTheCommandFailsAndNamesTheSettingAtFault(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.stop()

		s.Configure(t, unsynced)
		expect.Text(s.t, s.reconcile(1).stderr, "resend_topic_id")
		s.Configure(t, configOf(list{weekly.key, weekly.topic, "typo"}, offers))
		expect.Text(s.t, s.reconcile(1, "--dry-run").stderr, "resend_segment_id of list weekly")
		got := s.reconcile(1, "--json")
		expect.Text(s.t, got.stdout, `"faults":["resend_segment_id of list weekly`)
		s.Configure(t, configOf(weekly, offers))
		s.Env["ASSENT_RESEND_API_KEY"] = sendOnlyKey
		expect.Text(s.t, s.reconcile(1).stderr, "ASSENT_RESEND_API_KEY", "full access")
		expect.Equal(s.t, "lines in the ledger", s.count("consent_events"), 2)
	})
}

func TestAReaderTakenOutOfTheSegmentIsCountedAndLeftOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.join(ana, weekly)
		s.join(ben, weekly)
		s.settle()
		s.resend.SetMember(ana, weekly.segment, false)
		s.advance(s.behind)

		s.expectReport(s.reconcile(0, "--json"), map[string]float64{"contacts": 2, "subscribers": 2, "confirmed_not_in_segment": 1})
		s.expectConsent(ana, weekly)
		expect.Equal(s.t, "her segments", len(s.contact(ana).Segments), 0)
	})
}

func TestAnErasedReadersContactUnderAnotherSpellingIsFoundAndDeleted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.resend.CreateContacts(resendtest.Contact{}, strings.ToUpper(ana))
		s.later()
		for _, email := range []string{ana, ben} {
			s.Call(t, "/v1/erasures", object{"email": email}).Expect(t, http.StatusOK)
		}
		s.settle()
		s.later()
		s.resend.CreateContacts(resendtest.Contact{}, ben) // somebody else has added him since
		s.advance(s.behind)

		report := map[string]float64{"contacts": 2, "contacts_not_managed": 1, "erased_still_at_resend": 1}
		s.expectReport(s.reconcile(0, "--dry-run", "--json"), report)
		expect.Equal(s.t, "contacts after a dry run", s.resend.ContactCount(), 2)
		s.expectReport(s.reconcile(0, "--json"), report)
		expect.Equal(s.t, "contacts", s.resend.ContactCount(), 1)
		s.contact(ben)
	})
}

func TestAnOptOutMadeWithoutTheKeyIsSentOnceItIsBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.join(ana, weekly)
		s.settle()
		s.stop()
		s.Env["ASSENT_RESEND_API_KEY"] = ""
		s.launch()
		s.leave(ana, weekly)
		s.stop()

		s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
		s.launch()
		s.settle()
		s.expectBroadcasts(ana)
	})
}
