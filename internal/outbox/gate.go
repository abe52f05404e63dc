package outbox

import (
	"sync"
	"time"
)

// gate keeps a provider that is down from being hammered. After a failure that
// concerns all jobs it shuts, then lets one task at a time through as a probe.
type gate struct {
	mu        sync.Mutex
	failures  int
	shutUntil time.Time
	// failedAt is when the last of the failures was counted.
	failedAt time.Time
	// pause is the reason of the latest failure, if that was a pause of the whole account.
	pause string
}

// state says whether tasks may run, and whether only as a probe.
func (g *gate) state(now time.Time) (open, probing bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !now.Before(g.shutUntil), g.failures > 0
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
		g.failures, g.shutUntil = 0, time.Time{}
	case now.Before(g.shutUntil):
		// Tasks that were in flight together fail together, and count once.
	case failure.Verdict == Throttled:
		g.shutUntil = now.Add(outcome.wait(1))
	case now.Add(-outcome.took).Before(g.failedAt):
		// So does one that has hung since then.
	default:
		g.failures++
		g.failedAt, g.shutUntil = now, now.Add(outcome.wait(g.failures))
	}
}
