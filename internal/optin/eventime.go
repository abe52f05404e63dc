package optin

import (
	"sync"
	"time"
)

const (
	firstFloor, highestFloor = 2 * time.Millisecond, 100 * time.Millisecond
	// One step up undoes a hundred down, so the floor settles at the 99th percentile. Below
	// that, the mail's sending is still under way when the answer goes, and slows it measurably.
	floorUp, floorDown = 1.25, 0.99777
)

// evenTime keeps the time of an answer from telling how much was written for
// it. Each request takes at least as long as nearly all of the costliest kind
// have lately. Under load none waits: requests then share their transactions'
// time, which is above that floor.
type evenTime struct {
	mu    sync.Mutex
	floor time.Duration
	// begun and ended count requests, to tell one that had the service to itself.
	begun, ended int
}

// begin returns the call that ends the request, and waits out its time.
func (e *evenTime) begin() (end func(costliest bool)) {
	start := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.floor == 0 {
		e.floor = firstFloor
	}
	first := e.begun == e.ended
	e.begun++
	number, floor := e.begun, e.floor
	return func(costliest bool) {
		took := time.Since(start)
		e.mu.Lock()
		if e.ended++; costliest && first && e.begun == number {
			e.floor = nextFloor(e.floor, took)
		}
		e.mu.Unlock()
		if took < floor {
			sleepExactly(floor - took)
		}
	}
}

func nextFloor(floor, took time.Duration) time.Duration {
	if took > floor {
		return min(time.Duration(float64(floor)*floorUp), highestFloor)
	}
	return max(time.Duration(float64(floor)*floorDown), time.Microsecond)
}
