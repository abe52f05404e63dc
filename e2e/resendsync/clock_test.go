package resendsync_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// skew is how fast the server's clock is in these tests. Resend's stays right.
const skew = 2 * time.Hour

// whileFast also lets the sync do its work, so that its waits are stored with the wrong time.
func (s *site) whileFast(do func()) {
	s.t.Helper()
	s.awaitReconciliation(func() { s.Clock.Advance(skew) })
	do()
	s.later()
	s.Clock.Advance(-skew)
}

func (s *site) awaitRepair() {
	s.t.Helper()
	harness.Eventually(s.t, "the times are repaired", func() bool { return s.count(`subscriptions WHERE NOT misdated`) == 0 })
}

func TestOptOutsAndComplaintsBeatAConfirmationThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.whileFast(func() { s.haveJoined(ana, ben, cy, dee) })
		s.resend.Unsubscribe(ana)
		s.resend.Complain(ben)
		s.resend.LeaveTopic(cy, weekly.topic)
		s.awaitWebhooks()
		s.expectSinceJoining(ana, "opt_out everything by resend:webhook")
		s.expectSinceJoining(ben, "opt_out everything by resend:complaint")
		s.expectSinceJoining(cy, "opt_out weekly by resend:webhook")

		// Nothing else loads this reader before the real time has passed their confirmation's.
		s.awaitRepair()
		late := s.webhooksOf(func() { s.resend.Unsubscribe(dee) })
		s.resend.Resubscribe(dee) // so that only the webhook tells of it
		s.settle()
		s.awaitReconciliation(func() { s.advance(skew + time.Hour) })
		s.deliver(late...)
		s.expectSinceJoining(dee, "opt_out everything by resend:webhook")
	})
}

func TestAComplaintWinsWhileTheDatabasesClockIsStillFast(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.awaitReconciliation(func() { s.Clock.Advance(skew) })
		s.haveJoined(ana)
		s.resend.Complain(ana)
		s.awaitWebhooks()
		s.expectSinceJoining(ana, "opt_out everything by resend:complaint")
	})
}

func TestAConfirmationAfterTheClockIsRightOutweighsOlderNewsAgain(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.whileFast(func() { s.join(ana, weekly) })
		s.awaitRepair()
		stale := s.webhooksOf(func() { s.resend.LeaveTopic(ana, weekly.topic) })
		s.leave(ana, weekly)
		s.later()
		s.awaitReconciliation(func() { s.advance(skew + time.Hour) })
		s.join(ana, weekly)
		s.later()
		s.deliver(stale...)
		s.settle()
		s.expectOnly(ana, weekly)
	})
}

func TestABounceBeatsALiftThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.resend.Bounce(ana, true)
		s.settle()
		s.whileFast(func() { s.lift(ana, "The mailbox is back.") })
		s.resend.Bounce(ana, true)
		s.awaitWebhooks()
		expect.Equal(t, "the suppression", s.subscriber(ana).Suppressed, "bounce")
	})
}

func TestAnImportedOptOutBeatsAConfirmationThatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.whileFast(func() { s.join(ana, weekly) })
		s.Do(t, http.MethodPost, "/v1/imports?list=weekly&status=unsubscribed", "email\n"+ana+"\n",
			"Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv").Expect(t, http.StatusOK)
		s.expectConsent(ana)
	})
}

func TestTheCommandDoesNotWaitForWhatAFastClockDated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.awaitReconciliation(func() { s.Clock.Advance(skew) })
		s.haveJoined(ana, ben)
		s.stop()
		// Ana's waits are in the future, and so is a job of Ben's that a dead server held.
		s.resend.Unsubscribe(ana)
		s.resend.Unsubscribe(ben)
		_, err := s.db.Exec(`INSERT INTO jobs (id, subject_id, lease, kind, state, created_at, run_at, tries, outcome_unknown)
			SELECT id, id, id, 'sync', 'ready', created_at, created_at, 1, false FROM subscribers WHERE address_key = '` + ben + `'`)
		expect.NoError(t, err)
		s.Clock.Advance(-skew)
		s.advance(s.behind)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if got := s.runReconcile(ctx); got.code != 0 {
			t.Fatalf("got %+v", got)
		}
		expect.Equal(t, "those who have left", s.count(`subscribers WHERE unsubscribed`), 2)
	})
}

func TestReconciliationIsNotPutOffByAFastClock(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.awaitReconciliation(func() { s.Clock.Advance(skew) })
		s.awaitReconciliation(func() { s.Clock.Advance(-skew) })
	})
}
