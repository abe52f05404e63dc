package outbox

import (
	"sync"
	"time"
)

// gate is a circuit breaker for a provider that is down. After a failure that
// affects all jobs it closes, then lets one task at a time through as a probe.
type gate struct {
	mu          sync.Mutex
	failures    int
	closedUntil time.Time
	// failedAt is when the last of the failures was counted.
	failedAt time.Time
	// pause is the reason of the latest failure, if that was a pause of the whole account.
	pause string
}

// state says whether tasks may run, and whether only as a probe.
func (g *gate) state(now time.Time) (open, probing bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !now.Before(g.closedUntil), g.failures > 0
}

// isClear reports whether tasks run freely.
func (g *gate) isClear() bool {
	open, probing := g.state(time.Now())
	return open && !probing
}

func (g *gate) pauseReason() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pause
}

func (g *gate) observe(outcome Outcome, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	failure := outcome.Failure
	if g.pause != "" && failure != nil && failure.About == AboutRecipient {
		return // A bad address does not show whether the pause is over, so the next probe goes at once.
	}
	g.pause = ""
	if outcome.Is(Paused) && failure.About == "" {
		g.pause = failure.Reason
	}
	switch {
	case failure == nil || failure.IsFinal() || failure.Verdict == Deferred || failure.About != "":
		// The provider answered for this job or its sender alone, so it is up.
		g.failures, g.closedUntil = 0, time.Time{}
	case now.Before(g.closedUntil):
		// Tasks that were in flight together fail together, and count once.
	case failure.Verdict == Throttled:
		g.closedUntil = now.Add(outcome.wait(1))
	case now.Add(-outcome.took).Before(g.failedAt):
		// A task that started before the last counted failure is part of that failure too.
	default:
		g.failures++
		g.failedAt, g.closedUntil = now, now.Add(outcome.wait(g.failures))
	}
}
