package outbox

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// desk is where a running worker takes jobs that were stored already leased to
// it, which spares a claim. If one never arrives, it runs when its lease ends.
type desk struct {
	mu sync.Mutex
	// running and finishing are the worker's own, and nil unless it runs.
	running, finishing context.Context
	// behind says that the outbox may have jobs that are due, which go first.
	behind bool
}

func (d *desk) open(running, finishing context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running, d.finishing, d.behind = running, finishing, true
}

func (d *desk) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running, d.finishing = nil, nil
}

func (d *desk) setBehind(behind bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.behind = behind
}

// Offer is a claim on as many new jobs as the worker would start at once, which may be none.
func (w *Worker) Offer() store.Claim {
	w.desk.mu.Lock()
	defer w.desk.mu.Unlock()
	if w.desk.running == nil || w.desk.running.Err() != nil || w.desk.behind || !w.gate.isClear() {
		return store.Claim{}
	}
	return store.Claim{Limit: w.InHand - w.leases.tasks(), Lease: uuid.New(), Until: w.Queue.Now().Add(LeaseTime)}
}

// Take runs the tasks of jobs that have been committed under an Offer.
func (w *Worker) Take(tasks []Task, offer store.Claim) {
	w.desk.mu.Lock()
	defer w.desk.mu.Unlock()
	if w.desk.running != nil {
		w.start(w.desk.running, w.desk.finishing, tasks, &offer, false)
	}
}
