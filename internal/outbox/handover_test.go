package outbox_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

func (r *rig) expectOffer(when string, want int) {
	r.t.Helper()
	if got := r.worker.Offer().Limit; got != want {
		r.t.Fatalf("%s, the worker offers to take %d jobs, want %d", when, got, want)
	}
}

func TestAJobThatIsHandedOverRunsOnceHoweverLongItTakes(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(3 * outbox.LeaseTime)
		r.start()
		offer := r.worker.Offer()
		r.add(routine, 1)
		r.jobs[0].Lease, r.jobs[0].RunAt = offer.Lease, offer.Until
		tasks, _ := r.prepare(t.Context(), r.jobs)
		r.worker.Take(tasks, offer)
		pass(0)
		r.expect(1, 1)
		r.expectOffer("with one in hand", inHand-1)
		pass(time.Minute)
		r.expect(1, 0)
	})
}

func TestNewJobsOvertakeNoBacklogAndMeetNoProviderThatIsDown(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer = succeedAfter(10 * time.Millisecond)
		r.add(routine, 3*inHand)
		r.start()
		r.expectOffer("behind a backlog", 0)
		pass(time.Second)
		r.expectOffer("having caught up", inHand)
	})
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer = always(outbox.Failure{Verdict: outbox.Unavailable})
		r.add(routine, 1)
		r.start()
		r.expectOffer("while the provider is down", 0)
	})
	withRig(t, func(_ *testing.T, r *rig) {
		r.start()()
		r.expectOffer("after a stop", 0)
	})
}
