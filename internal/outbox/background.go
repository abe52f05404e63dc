package outbox

import (
	"sync/atomic"

	"github.com/assent-mail/assent/internal/store"
)

// backgroundShare limits the tasks that nobody waits for, so that other jobs always find a free turn.
// With one turn in all, another job waits only for the background task that is running.
type backgroundShare struct {
	// turns must be taken before one of the worker's own.
	turns      chan struct{}
	inHand     atomic.Int64
	mostInHand int
}

func (b *backgroundShare) open(running, inHand int) {
	b.turns = make(chan struct{}, max(running/2, 1))
	// Few are claimed ahead, because a claimed job can no longer be called off.
	b.mostInHand = max(inHand/8, cap(b.turns))
}

func (b *backgroundShare) room() int { return b.mostInHand - int(b.inHand.Load()) }

func (w *Worker) isBackground(claim *store.Claim) bool {
	last := w.Sources[len(w.Sources)-1]
	return last.Background && last.Kind == claim.Kind
}
