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

// evenTime keeps the response time from revealing how much a request wrote. Each request takes at least
// a floor, which is what nearly all of the costliest kind have taken lately. Under load none waits,
// because requests then share transactions, which take longer than that.
type evenTime struct {
	mu    sync.Mutex
	floor time.Duration
	// begun and ended count requests, to recognise one that overlapped with no other.
	begun, ended int
}

// evenTimer times one request.
type evenTimer struct {
	// wasCostly is set by a request of the costliest kind. Only those move the floor.
	wasCostly bool

	of      *evenTime
	started time.Time
	floor   time.Duration
	number  int
	first   bool
}

func (e *evenTime) start() *evenTimer {
	started := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.floor == 0 {
		e.floor = firstFloor
	}
	first := e.begun == e.ended
	e.begun++
	return &evenTimer{of: e, started: started, floor: e.floor, number: e.begun, first: first}
}

// finish waits until the request has taken as long as the floor.
func (t *evenTimer) finish() {
	e, took := t.of, time.Since(t.started)
	e.mu.Lock()
	e.ended++
	if t.wasCostly && t.first && e.begun == t.number {
		e.floor = nextFloor(e.floor, took)
	}
	e.mu.Unlock()
	if took < t.floor {
		sleepExactly(t.floor - took)
	}
}

func nextFloor(floor, took time.Duration) time.Duration {
	if took > floor {
		return min(time.Duration(float64(floor)*floorUp), highestFloor)
	}
	return max(time.Duration(float64(floor)*floorDown), time.Microsecond)
}
