package delivery_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// overtake has a second replica send the mail that a stalled one has claimed.
func overtake(t *testing.T, s stalling) {
	t.Helper()
	s.SubscribeAll(t, ana)
	s.awaitStall(t)
	s.Clock.Advance(pastRetries)
	other := s.Start(t)
	s.Drain(t)
	other.Stop()
}

// catchUp resumes the stalled worker, and returns once it has dealt with its old claim and one new mail.
func catchUp(t *testing.T, s stalling) {
	t.Helper()
	s.resume()
	s.SubscribeAll(t, ben)
	s.Drain(t)
	s.Stop()
}

func TestWorkerThatLostItsLeaseSendsNothingOverSMTP(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		s := startStalling(t, d)
		overtake(t, s)
		s.advance(pastRetries)
		catchUp(t, s)
		expectOneEach(t, d, ana, ben)
	})
}

func TestWorkerThatLostItsLeaseUnawaresSendsNothingToResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deployResend(t, db, resendtest.Options{})
		s := startStalling(t, d.Deployment)
		overtake(t, s) // by the stalled replica's own clock, its lease still holds
		catchUp(t, s)

		d.expectOneEach(t, ana, ben)
		if got := len(d.Resend.Requests()); got != 2 {
			t.Errorf("Resend saw %d requests, want 2", got)
		}
	})
}
