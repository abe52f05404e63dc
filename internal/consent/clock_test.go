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
		if got := returning.Suppress(Complaint, now.Add(-time.Minute)); got != wantNews {
			t.Errorf("lifted in %s: got %t", liftedIn, got)
		}
	}
}

func TestANewComplaintBeatsALiftAfterTheClockHasGoneBackALittle(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	lifted := now.Add(20 * time.Second)
	stored, erased, kept := &Subscriber{SuppressionLiftedAt: lifted}, &Subscriber{}, &KeptSuppression{LiftedAt: lifted}
	stored.CorrectTimes(now)
	kept.CorrectTimes(now)
	kept.CopyTo(erased)
	for _, s := range []*Subscriber{stored, erased} {
		expect(t, "an old complaint counts", s.Suppress(Complaint, now.Add(-time.Hour)), false)
		expect(t, "a new complaint counts", s.Suppress(Complaint, now), true)
	}
}
