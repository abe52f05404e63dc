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
	e.begin()(false)
	one, other := e.begin(), e.begin()
	other(true)
	one(true)
	if e.floor != firstFloor {
		t.Fatalf("the floor moved to %v", e.floor)
	}
	if e.begin()(true); e.floor == firstFloor {
		t.Error("the floor did not move")
	}
}
