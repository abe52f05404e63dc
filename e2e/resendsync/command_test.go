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

func reconcile(t *testing.T, s *harness.Replica, wantCode int, args ...string) program.Result {
	t.Helper()
	got := program.Run(t.Context(), s.Env, append([]string{"reconcile"}, args...)...).Expect(t, wantCode)
	if text := got.Stdout + got.Stderr; strings.Contains(text, "@example.") {
		t.Errorf("an address is in the output: %s", text)
	}
	return got
}

func expectReport(t *testing.T, got program.Result, counts map[string]float64) {
	t.Helper()
	want := object{
		"contacts": 0.0, "contacts_not_managed": 0.0, "subscribers": 0.0, "left_at_resend": 0.0,
		"opt_outs_drifted": 0.0, "not_yet_written": 0.0, "segment_members_not_in_ledger": 0.0, "faults": []any{},
		"confirmed_not_in_segment": 0.0, "erased_still_at_resend": 0.0, "suppressed_at_resend": 0.0, "unsuppressed_at_resend": 0.0,
	}
	for name, count := range counts {
		want[name] = count
	}
	var report object
	decode(t, got.Stdout, &report)
	expect.Equal(t, "the report", report, want)
}

// driftReport is what there is to say of drift, with two unmanaged contacts.
var driftReport = map[string]float64{
	"contacts": 8, "contacts_not_managed": 2, "subscribers": 7, "left_at_resend": 3, "opt_outs_drifted": 3, "segment_members_not_in_ledger": 2,
}

// startAdrift ends at the real time, which a command goes by.
func startAdrift(t *testing.T, db harness.Database) *harness.Replica {
	t.Helper()
	s := startSynced(t, db)
	drift(t, s)
	addUnmanaged(s, "other", 2)
	s.ReturnToRealTime()
	return s
}

func TestTheCommandFindsInTheEventLogWhatNoReadShows(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		settle(t, s)
		s.ReturnToRealTime()
		s.Resend.SetEndpoint(resendtest.Endpoint{URL: harness.Origin + "/webhooks/resend", Hold: true})
		s.Resend.LeaveTopic(ana, weekly.topic)
		s.Resend.JoinTopic(ana, weekly.topic)
		reconcile(t, s, 0)
		expectSinceJoining(t, s, ana, "opt_out weekly by resend:webhook")
	})
}

func TestTheCommandMendsBesideARunningServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		postWebhooks(s)
		expectReport(t, reconcile(t, s, 0, "--json"), driftReport)
		settle(t, s)
		expectDriftMended(t, s)
	})
}

func TestTheCommandMendsWithNoServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		stop(s)
		got := reconcile(t, s, 0)
		expect.Text(t, got.Stdout, "Left at Resend, not recorded:  3", "Opt-outs undone at Resend:     3", "8 (2 not managed")
		expect.Text(t, got.Stderr, "Comparing", "Syncing")
		if strings.Contains(got.Stderr, "\r") || !strings.HasSuffix(got.Stderr, "\n") {
			t.Errorf("the progress in a log is not whole lines: %q", got.Stderr)
		}
		expect.Equal(t, "syncs left over", harness.CountRows(t, s.DB, "jobs WHERE kind <> 'reconcile'"), 0)
		expectReport(t, reconcile(t, s, 0, "--json"), map[string]float64{"contacts": 8, "contacts_not_managed": 2, "subscribers": 7, "segment_members_not_in_ledger": 2})

		from := s.Resend.RequestCount()
		launch(t, s)
		expectDriftMended(t, s)
		expectNone(t, "writes left to the server", writesSince(s, from))
	})
}

func TestADryRunReportsTheSameAndChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startAdrift(t, db)
		from := s.Resend.RequestCount()
		expectReport(t, reconcile(t, s, 0, "--dry-run", "--json"), driftReport)
		// A running server would be correcting its jobs' times, as the clock has just gone back.
		stop(s)
		before := s.Dump(t)
		expectReport(t, reconcile(t, s, 0, "--dry-run", "--json"), driftReport)
		expect.Text(t, reconcile(t, s, 0, "--dry-run").Stdout, "Left at Resend, not recorded:  3", "dry run")
		s.ExpectUnchanged(t, before)
		expectNone(t, "writes", writesSince(s, from))
	})
}

func TestAReadThatLagsBehindOurOptInIsNotReportedAsAnOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.ReturnToRealTime()
		join(t, s, ana, weekly)
		settle(t, s)
		expectReport(t, reconcile(t, s, 0, "--dry-run", "--json"), map[string]float64{"contacts": 1, "subscribers": 1})
	})
}

func TestAStoppedCommandGoesOnWhereItLeftOff(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		addUnmanaged(s, "other", 250)
		stop(s)

		ctx, interrupt := context.WithCancel(t.Context())
		var command sync.WaitGroup
		var stopped program.Result
		from := stallSecondPage(t, s, func() { command.Go(func() { stopped = program.Run(ctx, s.Env, "reconcile") }) })
		interrupt()
		command.Wait()
		expect.Equal(t, "the exit code", stopped.Exit, 1)
		expect.Text(t, stopped.Stderr, "the next run goes on from here")

		expectReport(t, reconcile(t, s, 0, "--json"), map[string]float64{"contacts": 250, "contacts_not_managed": 250, "segment_members_not_in_ledger": 250})
		expect.Equal(t, "listings", listings(s, from), []int{1, 2, 1})
	})
}

func TestACommandThatIsStoppedWhileMendingLeavesTheRestToTheServer(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		stop(s)
		s.Resend.LeaveTopic(ana, weekly.topic)
		s.ReturnToRealTime()

		ctx, interrupt := context.WithCancel(t.Context())
		var command sync.WaitGroup
		var stopped program.Result
		awaitStall(t, s, "GET", "/contacts/*", func() { command.Go(func() { stopped = program.Run(ctx, s.Env, "reconcile") }) })
		interrupt()
		s.Resend.Release()
		command.Wait()
		expect.Equal(t, "the exit code", stopped.Exit, 1)
		expect.Text(t, stopped.Stderr, "stopped")

		launch(t, s)
		settle(t, s)
		expectOnly(t, s, ana, offers)
	})
}

func TestTheCommandFailsAndNamesTheSettingAtFault(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		stop(s)

		s.Configure(t, unsynced)
		expect.Text(t, reconcile(t, s, 1).Stderr, "resend_topic_id")
		s.Configure(t, configOf(list{weekly.key, weekly.topic, "typo"}, offers))
		expect.Text(t, reconcile(t, s, 1, "--dry-run").Stderr, "resend_segment_id of list weekly")
		got := reconcile(t, s, 1, "--json")
		expect.Text(t, got.Stdout, `"faults":["resend_segment_id of list weekly`)
		s.Configure(t, configOf(weekly, offers))
		s.Env["ASSENT_RESEND_API_KEY"] = sendOnlyKey
		expect.Text(t, reconcile(t, s, 1).Stderr, "ASSENT_RESEND_API_KEY", "full access")
		expect.Equal(t, "lines in the ledger", harness.CountRows(t, s.DB, "consent_events"), 2)
	})
}

func TestAReaderTakenOutOfTheSegmentIsCountedAndLeftOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		join(t, s, ana, weekly)
		join(t, s, ben, weekly)
		settle(t, s)
		s.Resend.SetMember(ana, weekly.segment, false)
		s.ReturnToRealTime()

		expectReport(t, reconcile(t, s, 0, "--json"), map[string]float64{"contacts": 2, "subscribers": 2, "confirmed_not_in_segment": 1})
		expectConsent(t, s, ana, weekly)
		expect.Equal(t, "her segments", len(contactOf(t, s, ana).Segments), 0)
	})
}

func TestAnErasedReadersContactUnderAnotherSpellingIsFoundAndDeleted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		s.Resend.CreateContacts(resendtest.Contact{}, strings.ToUpper(ana))
		later(t, s)
		for _, email := range []string{ana, ben} {
			s.Call(t, "/v1/erasures", object{"email": email}).Expect(t, http.StatusOK)
		}
		settle(t, s)
		later(t, s)
		s.Resend.CreateContacts(resendtest.Contact{}, ben) // somebody else has added him since
		s.ReturnToRealTime()

		report := map[string]float64{"contacts": 2, "contacts_not_managed": 1, "erased_still_at_resend": 1}
		expectReport(t, reconcile(t, s, 0, "--dry-run", "--json"), report)
		expect.Equal(t, "contacts after a dry run", s.Resend.ContactCount(), 2)
		expectReport(t, reconcile(t, s, 0, "--json"), report)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 1)
		contactOf(t, s, ben)
	})
}

func TestAnOptOutMadeWithoutTheKeyIsSentOnceItIsBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		join(t, s, ana, weekly)
		settle(t, s)
		stop(s)
		s.Env["ASSENT_RESEND_API_KEY"] = ""
		launch(t, s)
		s.Leave(t, ana, weekly.key)
		stop(s)

		s.Env["ASSENT_RESEND_API_KEY"] = resendtest.APIKey
		launch(t, s)
		settle(t, s)
		expectBroadcasts(t, s, ana)
	})
}
