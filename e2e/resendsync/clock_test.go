package resendsync_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// skew is how fast the server's clock is in these tests. Resend's stays right.
const skew = 2 * time.Hour

// whileFast also lets the sync do its work, so that its waits are stored with the wrong time.
func whileFast(t *testing.T, s *harness.Replica, do func()) {
	t.Helper()
	awaitReconciliation(t, s, func() { s.Clock.Advance(skew) })
	do()
	later(t, s)
	s.Clock.Advance(-skew)
}

func awaitRepair(t *testing.T, s *harness.Replica) {
	t.Helper()
	harness.Eventually(t, "the times are repaired", func() bool { return harness.CountRows(t, s.DB, `subscriptions WHERE NOT misdated`) == 0 })
}

func TestOptOutsAndComplaintsBeatAConfirmationThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		whileFast(t, s, func() { haveJoined(t, s, ana, ben, cy, dee) })
		s.Resend.Unsubscribe(ana)
		s.Resend.Complain(ben)
		s.Resend.LeaveTopic(cy, weekly.topic)
		s.AwaitWebhooks(t)
		expectSinceJoining(t, s, ana, "opt_out everything by resend:webhook")
		expectSinceJoining(t, s, ben, "opt_out everything by resend:complaint")
		expectSinceJoining(t, s, cy, "opt_out weekly by resend:webhook")

		// Nothing else loads this reader before the real time has passed their confirmation's.
		awaitRepair(t, s)
		late := webhooksOf(t, s, func() { s.Resend.Unsubscribe(dee) })
		s.Resend.Resubscribe(dee) // so that only the webhook tells of it
		settle(t, s)
		awaitReconciliation(t, s, func() { s.Advance(skew + time.Hour) })
		s.DeliverWebhooks(t, late...)
		expectSinceJoining(t, s, dee, "opt_out everything by resend:webhook")
	})
}

func TestAComplaintWinsWhileTheDatabasesClockIsStillFast(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		awaitReconciliation(t, s, func() { s.Clock.Advance(skew) })
		haveJoined(t, s, ana)
		s.Resend.Complain(ana)
		s.AwaitWebhooks(t)
		expectSinceJoining(t, s, ana, "opt_out everything by resend:complaint")
	})
}

func TestAConfirmationAfterTheClockIsRightOutweighsOlderNewsAgain(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		whileFast(t, s, func() { join(t, s, ana, weekly) })
		awaitRepair(t, s)
		stale := webhooksOf(t, s, func() { s.Resend.LeaveTopic(ana, weekly.topic) })
		s.Leave(t, ana, weekly.key)
		later(t, s)
		awaitReconciliation(t, s, func() { s.Advance(skew + time.Hour) })
		join(t, s, ana, weekly)
		later(t, s)
		s.DeliverWebhooks(t, stale...)
		settle(t, s)
		expectOnly(t, s, ana, weekly)
	})
}

func TestABounceBeatsALiftThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		s.Resend.Bounce(ana, true)
		settle(t, s)
		whileFast(t, s, func() { lift(t, s, ana, "The mailbox is back.") })
		s.Resend.Bounce(ana, true)
		s.AwaitWebhooks(t)
		expect.Equal(t, "the suppression", subscriberOf(t, s, ana).Suppressed, "bounce")
	})
}

func TestAnImportedOptOutBeatsAConfirmationThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		whileFast(t, s, func() { join(t, s, ana, weekly) })
		s.Import(t, "list=weekly&status=unsubscribed", "email\n"+ana+"\n").Expect(t, http.StatusOK)
		expectConsent(t, s, ana)
	})
}

func TestTheCommandDoesNotWaitForWhatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		awaitReconciliation(t, s, func() { s.Clock.Advance(skew) })
		haveJoined(t, s, ana, ben)
		stop(s)
		// Ana's waits are in the future, and so is a job of Ben's that a dead server held.
		s.Resend.Unsubscribe(ana)
		s.Resend.Unsubscribe(ben)
		_, err := s.DB.Exec(`INSERT INTO jobs (id, subject_id, lease, kind, state, created_at, run_at, tries, outcome_unknown)
			SELECT id, id, id, 'sync', 'ready', created_at, created_at, 1, false FROM subscribers WHERE address_key = '` + ben + `'`)
		expect.NoError(t, err)
		s.Clock.Advance(-skew)
		s.ReturnToRealTime()

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if got := program.Run(ctx, s.Env, "reconcile"); got.Exit != 0 {
			t.Fatalf("got %+v", got)
		}
		expect.Equal(t, "those who have left", harness.CountRows(t, s.DB, `subscribers WHERE unsubscribed`), 2)
	})
}

func TestReconciliationIsNotPutOffByAFastClock(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startSynced(t, db)
		awaitReconciliation(t, s, func() { s.Clock.Advance(skew) })
		awaitReconciliation(t, s, func() { s.Clock.Advance(-skew) })
	})
}
