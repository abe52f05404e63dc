package outbox_test

import (
	"slices"
	"testing"
	"time"
)

func TestBackgroundJobsLeaveATurnFreeAndAllRun(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const sendTime = 3 * time.Second
		r.answer = succeedAfter(sendTime)
		r.add(bulk, 20)
		r.start()
		pass(sendTime + time.Second)

		awaited, asked := r.add(routine, 1)[0], time.Now()
		r.wake <- struct{}{}
		pass(0)
		if !slices.Contains(r.calls, call{awaited, asked}) {
			t.Errorf("the job that somebody waits for did not start at once: %v", r.calls)
		}
		if offer := r.worker.Offer(); offer.Limit <= 0 {
			t.Error("new jobs cannot be handed over while background jobs wait")
		}
		pass(20 * sendTime)
		if len(r.calls) != 21 || len(r.jobs) != 0 {
			t.Errorf("%d calls were made, and %d jobs are left", len(r.calls), len(r.jobs))
		}
	})
}

func TestSlowClaimsReachTheLastSource(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.claimTakes = time.Second
		// These keep their kind on the agenda, as a steady trickle of mail does.
		for i := range 10 {
			r.add(urgent, 1)
			r.jobs[i].RunAt = time.Now().Add(time.Duration(i+1) * 5 * time.Second)
		}
		last := r.add(bulk, 1)[0]
		r.start()
		pass(10 * time.Second)
		if !slices.ContainsFunc(r.called(), func(c call) bool { return c.job == last }) {
			t.Error("the background job has not run, though the worker has room")
		}
	})
}
