package outbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

func TestRetriesStartWithinTwoSecondsAndBackOff(t *testing.T) {
	for verdict, slowest := range map[outbox.Verdict]struct{ from, to time.Duration }{
		outbox.Unavailable: {5 * time.Second, 15 * time.Second},
		outbox.Paused:      {5 * time.Second, 15 * time.Second},
		outbox.Deferred:    {time.Minute, 3 * time.Minute},
	} {
		t.Run(string(verdict), func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.answer = always(outbox.Failure{Verdict: verdict})
				r.add(routine, 1)
				r.start()
				pass(time.Hour)

				calls := r.called()
				if first := calls[1].at.Sub(calls[0].at); first == 0 || first > 2*time.Second {
					t.Errorf("the first retry came after %v", first)
				}
				for i := 10; i < len(calls); i++ {
					if wait := calls[i].at.Sub(calls[i-1].at); wait < slowest.from || wait > slowest.to {
						t.Fatalf("retry %d came after %v, want %v to %v", i, wait, slowest.from, slowest.to)
					}
				}
				if idle := time.Since(calls[len(calls)-1].at); idle > slowest.to {
					t.Errorf("the retries ended %v ago", idle)
				}
			})
		})
	}
}

func TestJobsThatFailTogetherAreNotRetriedInStep(t *testing.T) {
	now, due := time.Now(), map[time.Time]bool{}
	for range 100 {
		job := &store.Job{Tries: 3}
		outbox.Release(job, outbox.Outcome{Failure: &outbox.Failure{Verdict: outbox.Deferred}}, now)
		due[job.RunAt] = true
	}
	if len(due) < 50 {
		t.Errorf("100 retries fall on only %d moments", len(due))
	}
}

func TestAnUnknownOutcomeOutlastsALaterRefusal(t *testing.T) {
	job := &store.Job{}
	for _, outcome := range []outbox.Outcome{
		{Failure: &outbox.Failure{Verdict: outbox.Unavailable, OutcomeUnknown: true}},
		{Untried: true},
		{Failure: &outbox.Failure{Verdict: outbox.Paused}},
	} {
		if outbox.Release(job, outcome, time.Now()); !job.OutcomeUnknown {
			t.Fatalf("the outcome is known after %+v", outcome)
		}
	}
}

func TestHopelessJobIsKeptDeadAndNotTriedAgain(t *testing.T) {
	for _, verdict := range []outbox.Verdict{outbox.Broken, outbox.Refused} {
		t.Run(string(verdict), func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.answer = always(outbox.Failure{Verdict: verdict, Reason: "never"})
				r.add(routine, 1)
				r.start()
				pass(time.Hour)

				r.expect(1, 1)
				if job := r.left()[0]; job.State != store.Dead || job.Problem != "never" {
					t.Errorf("got %+v, want it dead with its reason", job)
				}
			})
		})
	}
}

func TestTroubleWithSomeJobsDelaysNoOther(t *testing.T) {
	for _, verdict := range []outbox.Verdict{outbox.Deferred, outbox.Broken, outbox.Refused} {
		t.Run(string(verdict), func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				bad := map[uuid.UUID]bool{}
				for _, id := range r.add(routine, 20) {
					bad[id] = true
				}
				r.answer = func(_ context.Context, job uuid.UUID) *outbox.Failure {
					if bad[job] {
						return &outbox.Failure{Verdict: verdict}
					}
					return nil
				}
				r.add(routine, 20)
				r.start()
				r.expect(40, 20)
			})
		})
	}
}
