package sqlapi

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// postponedUsers are those whose oldest request could not be handled. Their later requests wait for it, and nobody else's.
type postponedUsers struct {
	mu    sync.Mutex
	since map[string]time.Time
}

func (p *postponedUsers) add(userID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.since == nil {
		p.since = map[string]time.Time{}
	}
	p.since[userID] = time.Now()
}

// current leaves out the users whose next try is due.
func (p *postponedUsers) current() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.since, func(_ string, at time.Time) bool { return time.Since(at) > retryAfter })
	return slices.Collect(maps.Keys(p.since))
}

// round handles the requests of one read.
type round struct {
	*Worker
	// skipped has the users who were postponed in this round. They stay out until it ends, however long that takes.
	skipped sync.Map
}

func (r *round) postpone(userID string) {
	r.skipped.Store(userID, true)
	r.postponed.add(userID)
}

// handleInOrder takes the requests of one user.
func (r *round) handleInOrder(ctx context.Context, requests ...*store.Request) {
	for _, request := range requests {
		if _, isSkipped := r.skipped.Load(request.UserID); isSkipped || ctx.Err() != nil {
			return
		}
		if err := r.handle(ctx, request); err != nil {
			r.postpone(request.UserID)
		}
	}
}

// verifyAll works for different users at once, so that their commands share transactions.
func (r *round) verifyAll(ctx context.Context, verifications []*store.Request) {
	if len(verifications) == 0 {
		return
	}
	behind, err := r.behindErasures(ctx, verifications)
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("reading the SQL requests failed, and will be tried again", "error", err)
	}
	byUser := map[string][]*store.Request{}
	for _, request := range verifications {
		if err != nil || slices.Contains(behind, request) {
			r.postpone(request.UserID)
		}
		byUser[request.UserID] = append(byUser[request.UserID], request)
	}
	var working sync.WaitGroup
	for _, ofUser := range byUser {
		working.Go(func() { r.handleInOrder(ctx, ofUser...) })
	}
	working.Wait()
}

// behindErasures returns the verifications whose address an earlier erasure of another user has yet to erase.
// They must wait, because that erasure reaches every user of the address, and would erase them too.
func (w *Worker) behindErasures(ctx context.Context, verifications []*store.Request) (behind []*store.Request, _ error) {
	ctx, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
	defer cancel()
	byAddress := map[string][]*store.Request{}
	for _, request := range verifications {
		if to, err := address.Parse(request.Email); err == nil {
			byAddress[to.Key] = append(byAddress[to.Key], request)
		}
	}
	verified, err := w.Store.UsersOfAddresses(ctx, slices.Collect(maps.Keys(byAddress)))
	if err != nil || len(verified) == 0 {
		return nil, err
	}
	reachedBy := map[string][]*store.Request{}
	for _, of := range verified {
		reachedBy[of.UserID] = append(reachedBy[of.UserID], byAddress[of.Address.Key]...)
	}
	erasures, err := w.Store.WaitingErasures(ctx, slices.Collect(maps.Keys(reachedBy)))
	for _, erasure := range erasures {
		for _, request := range reachedBy[erasure.UserID] {
			if request.UserID != erasure.UserID && !request.RequestedAt.Before(erasure.RequestedAt) {
				behind = append(behind, request)
			}
		}
	}
	return behind, err
}
