package outbox_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
)

// failFor is a provider that fails from now on for some time. Each call takes a moment.
func failFor(d time.Duration, failure outbox.Failure) func(context.Context, uuid.UUID) *outbox.Failure {
	recovery := time.Now().Add(d)
	return func(context.Context, uuid.UUID) *outbox.Failure {
		defer time.Sleep(time.Millisecond)
		if time.Now().Before(recovery) {
			return &failure
		}
		return nil
	}
}

func TestProviderThatIsDownGetsOneProbeAtATime(t *testing.T) {
	for _, verdict := range []outbox.Verdict{outbox.Unavailable, outbox.Paused} {
		t.Run(string(verdict), func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.answer = failFor(time.Hour, outbox.Failure{Verdict: verdict})
				r.add(routine, 200)
				r.start()
				pass(10 * time.Minute)

				calls := r.called()
				if len(calls) < 30 || len(calls) > 120 {
					t.Fatalf("%d calls in ten minutes, want one every 5 to 20 seconds", len(calls))
				}
				for i := running; i < len(calls); i++ {
					if apart := calls[i].at.Sub(calls[i-1].at); apart < 100*time.Millisecond {
						t.Fatalf("call %d came %v after the one before", i, apart)
					}
				}
			})
		})
	}
}

func TestBacklogFlowsWithinThirtySecondsOfRecovery(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = failFor(time.Hour, outbox.Failure{Verdict: outbox.Unavailable})
		r.add(routine, 200)
		r.start()
		pass(time.Hour + 30*time.Second)

		if left := len(r.left()); left > 0 {
			t.Errorf("%d jobs are left", left)
		}
	})
}

func TestNothingIsTriedDuringTheWaitThatTheProviderAsksFor(t *testing.T) {
	for asked, kept := range map[time.Duration]time.Duration{20 * time.Second: 20 * time.Second, 24 * time.Hour: time.Minute} {
		t.Run(asked.String(), func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				r.answer = failFor(time.Second, outbox.Failure{Verdict: outbox.Throttled, RetryAfter: asked})
				r.add(routine, 50)
				r.start()

				pass(kept - time.Second)
				r.expect(running, 50)
				pass(2 * time.Second)
				r.expect(running+50, 0)
			})
		})
	}
}

// hangFor is a provider whose calls from now on, for some time, get no answer. They are given up after each of the waits in turn.
func hangFor(d time.Duration, waits ...time.Duration) func(context.Context, uuid.UUID) *outbox.Failure {
	recovery, calls := time.Now().Add(d), atomic.Int64{}
	return func(context.Context, uuid.UUID) *outbox.Failure {
		if !time.Now().Before(recovery) {
			return nil
		}
		time.Sleep(waits[int(calls.Add(1))%len(waits)])
		return &outbox.Failure{Verdict: outbox.Unavailable, OutcomeUnknown: true}
	}
}

func TestCallThatStillHangsFromAnOutageHoldsUpNoProbe(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer = hangFor(time.Second, 10*time.Second, time.Minute)
		r.add(routine, 50)
		r.start()
		pass(20 * time.Second)
		r.expect(running+49, 1)
		pass(time.Minute)
	})
}

func TestTimeThatACallHungCountsTowardsItsBackOff(t *testing.T) {
	const timeout = 25 * time.Second
	// The outages end at every point of a call and of the wait after it.
	for outage := 5 * time.Minute; outage < 6*time.Minute; outage += time.Second {
		withRig(t, func(t *testing.T, r *rig) {
			r.answer = hangFor(outage, timeout)
			r.add(routine, 1)
			r.start()
			pass(outage + timeout + 2*time.Second)
			if len(r.left()) > 0 {
				t.Errorf("after an outage of %v the job is left", outage)
			}
		})
	}
}
