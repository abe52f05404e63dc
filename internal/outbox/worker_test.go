package outbox_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

func TestAnnouncedJobWaitsForNoPoll(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.start()
		r.add(routine, 1)
		r.wake <- struct{}{}
		pass(0)
		r.expect(1, 0)
	})
}

func TestJobThatNobodyAnnouncedIsFound(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.start()
		r.add(routine, 1)
		pass(time.Second)
		r.expect(1, 0)
	})
}

func TestEarlierSourceGoesFirst(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(10 * time.Millisecond)
		r.add(routine, 20)
		first := r.add(urgent, 20)
		r.start()
		pass(time.Second)

		r.expect(40, 0)
		for i, call := range r.called()[:len(first)-inHand] {
			if !slices.Contains(first, call.job) {
				t.Fatalf("call %d was for a routine job", i)
			}
		}
	})
}

func TestWorkerTakesNoMoreThanItsShare(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(time.Minute)
		r.add(routine, 50)
		r.start()
		pass(30 * time.Second)

		r.expect(running, 50)
		if leased := slices.DeleteFunc(r.left(), func(job store.Job) bool { return job.Lease == uuid.Nil }); len(leased) != inHand {
			t.Errorf("%d jobs are leased, want %d", len(leased), inHand)
		}
	})
}

func TestStopFinishesRunningTasksAndHandsBackTheRest(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(time.Second)
		r.add(routine, 10)
		r.start()()

		r.expect(running, 10-running)
		for _, job := range r.left() {
			if job.Lease != uuid.Nil || job.Tries != 0 || job.OutcomeUnknown || job.RunAt.After(time.Now()) {
				t.Errorf("got %+v, want it as it was queued", job)
			}
		}
	})
}

func TestStopCutsOffAHungTaskAndStoresItsOutcomeAsUnknown(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(time.Hour)
		r.add(routine, 1)
		began := time.Now()
		r.start()()

		if took := time.Since(began); took != grace {
			t.Errorf("the stop took %v, want the grace of %v", took, grace)
		}
		r.expect(1, 1)
		if job := r.left()[0]; job.Lease != uuid.Nil || !job.OutcomeUnknown {
			t.Errorf("got %+v, want it released with an unknown outcome", job)
		}
	})
}

func TestStopDoesNotWaitForADatabaseThatIsAway(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer = succeedAfter(time.Second)
		r.add(routine, 1)
		stop := r.start()
		r.setAway(true)
		began := time.Now()
		stop()

		if took := time.Since(began); took != grace {
			t.Errorf("the stop took %v, want the grace of %v", took, grace)
		}
		r.expect(1, 1)
	})
}
