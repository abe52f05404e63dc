// Package httplimit keeps clients from exhausting the server. It limits concurrent requests, connections, long polls,
// each client's request rate, the size of bodies, and how long a transfer may stall.
package httplimit

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
)

const (
	// maxActive is the number of admission slots, which is enough to fill two of the largest transactions.
	maxActive  = 512
	maxWaiting = 1024
	// maxWait is how long a request may wait for a slot, which is long enough for a burst to pass.
	maxWait = time.Second
)

// Admission limits how many requests are handled at once, and rejects the excess.
type Admission struct {
	active  chan struct{}
	waiting atomic.Int64
	// fullUntil is set when a wait for a slot has timed out. Until then, requests are rejected without waiting.
	fullUntil atomic.Pointer[time.Time]
}

// NewAdmission returns an Admission with every slot free.
func NewAdmission() *Admission {
	a := &Admission{active: make(chan struct{}, maxActive)}
	a.fullUntil.Store(new(time.Time))
	return a
}

// Enter returns nil once the request has a slot, which Leave frees.
func (a *Admission) Enter(ctx context.Context) *httperror.Problem {
	select {
	case a.active <- struct{}{}:
		return nil
	default:
	}
	defer a.waiting.Add(-1)
	if a.waiting.Add(1) <= maxWaiting && time.Now().After(*a.fullUntil.Load()) {
		select {
		case a.active <- struct{}{}:
			return nil
		case <-ctx.Done():
		case <-time.After(maxWait):
			a.fullUntil.Store(new(time.Now().Add(5 * maxWait)))
		}
	}
	return httperror.New(http.StatusServiceUnavailable, "overloaded",
		"We have too much to do just now. Nothing was changed, so try again in a moment.").RetryAfter(2 * time.Second)
}

// Leave frees the slot of a successful Enter.
func (a *Admission) Leave() { <-a.active }
