package outbox_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

func TestSlowTaskKeepsItsLeaseFromOtherWorkers(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer = succeedAfter(5 * outbox.LeaseTime)
		r.add(routine, 1)
		r.start()
		r.start()
		pass(20 * outbox.LeaseTime)
		r.expect(1, 0)
	})
}

func TestTaskThatOutlastsADatabaseOutageIsNotRunTwice(t *testing.T) {
	for name, takes := range map[string]time.Duration{"ends during it": time.Second, "ends after it": 2 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				r.answer = succeedAfter(takes)
				r.add(routine, 1)
				r.start()

				r.setAway(true)
				pass(time.Minute + time.Second)
				r.setAway(false)
				pass(10 * time.Minute)
				r.expect(1, 0)
			})
		})
	}
}

func TestJobThatIsHandedBackIsTakenAgainAtOnceWithAKnownOutcome(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		// The third job waits too long for its turn, and a poll finds it before its settle returns.
		r.answer, r.settleLingers = succeedAfter(3*time.Second), time.Second
		r.add(routine, running+1)
		r.start()
		pass(5 * time.Second)

		r.expect(running+1, 1)
		if job := r.left()[0]; job.OutcomeUnknown {
			t.Errorf("got %+v, want its outcome known", job)
		}
	})
}

func TestEndOfAnEarlierTaskLeavesTheNextOnesLeaseRenewed(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer, r.settleLingers = succeedAfter(5*outbox.LeaseTime), time.Second
		r.add(routine, running+1)
		r.start()
		pass(6 * outbox.LeaseTime)
		r.start()
		pass(20 * outbox.LeaseTime)
		r.expect(running+1, 0)
	})
}

func TestWorkerThatStalledPastItsLeaseRunsNothing(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.prepareTakes = 2 * outbox.LeaseTime
		r.add(routine, 1)
		r.start()
		r.start()
		pass(10 * outbox.LeaseTime)
		r.expect(1, 0)
	})
}
