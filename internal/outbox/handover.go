package outbox

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// intake is where a running worker receives jobs that were stored already leased to it,
// which saves a claim. A job that never arrives here runs when its lease ends.
type intake struct {
	mu sync.Mutex
	// running and finishing are the worker's contexts, and nil unless it runs.
	running, finishing context.Context
	// behind says that the outbox may have jobs that are due, which go first.
	behind bool
}

func (in *intake) open(running, finishing context.Context) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.running, in.finishing, in.behind = running, finishing, true
}

func (in *intake) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.running, in.finishing = nil, nil
}

func (in *intake) setBehind(behind bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.behind = behind
}

// Offer returns a claim on as many new jobs as the worker would start at once, which may be none.
func (w *Worker) Offer() store.Claim {
	w.intake.mu.Lock()
	defer w.intake.mu.Unlock()
	if w.intake.running == nil || w.intake.running.Err() != nil || w.intake.behind || !w.gate.isClear() {
		return store.Claim{}
	}
	return store.Claim{Limit: w.InHand - w.leases.tasks(), Lease: uuid.New(), Until: w.Queue.Now().Add(LeaseTime)}
}

// Take runs the tasks of jobs that have been committed under an Offer.
func (w *Worker) Take(tasks []Task, offer store.Claim) {
	w.intake.mu.Lock()
	defer w.intake.mu.Unlock()
	if w.intake.running != nil {
		w.start(w.intake.running, w.intake.finishing, tasks, &offer, false)
	}
}
