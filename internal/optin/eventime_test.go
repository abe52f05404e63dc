package optin

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheFloorSettlesAboveNearlyAllCostlyRequests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, usual := range []time.Duration{300 * time.Microsecond, 20 * time.Millisecond} {
		floor, above := firstFloor, 0
		for i := range 4000 {
			took := usual + time.Duration(random.Int64N(int64(usual)))
			if i >= 2000 && took > floor {
				above++
			}
			floor = nextFloor(floor, took)
		}
		if above < 10 || above > 30 {
			t.Errorf("around %v, %d of 2000 requests were above the floor, want about 20", usual, above)
		}
	}
}

func TestOnlyACostlyRequestThatWasAloneMovesTheFloor(t *testing.T) {
	var e evenTime
	finish := func(timer *evenTimer, wasCostly bool) {
		timer.wasCostly = wasCostly
		timer.finish()
	}
	finish(e.start(), false)
	one, other := e.start(), e.start()
	finish(other, true)
	finish(one, true)
	if e.floor != firstFloor {
		t.Fatalf("the floor moved to %v", e.floor)
	}
	finish(e.start(), true)
	if e.floor == firstFloor {
		t.Error("the floor did not move")
	}
}
