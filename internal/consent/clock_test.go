package consent

import (
	"testing"
	"time"
)

func TestALiftThatAFastClockDatedHoldsBackNoComplaintOfAnErasedAddress(t *testing.T) {
	now := time.Date(2026, time.September, 1, 12, 0, 0, 0, time.UTC)
	for liftedIn, wantNews := range map[time.Duration]bool{ClockTolerance: false, 2 * time.Hour: true} {
		kept := KeptSuppression{LiftedAt: now.Add(liftedIn)}
		kept.CorrectTimes(now)
		var returning Subscriber
		kept.CopyTo(&returning)
		if got := returning.Suppress(Complaint, now); got != wantNews {
			t.Errorf("lifted in %s: got %t", liftedIn, got)
		}
	}
}
