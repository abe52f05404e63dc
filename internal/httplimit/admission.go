package httplimit

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
)

const (
	// mostAtWork fills two of the largest transactions.
	mostAtWork  = 512
	mostWaiting = 1024
	// longestWait is long enough to sit out a burst.
	longestWait = time.Second
)

// Admission bounds the requests that are at work, and turns the excess away.
type Admission struct {
	atWork  chan struct{}
	waiting atomic.Int64
	// fullUntil is set when a wait has been in vain. Until then nobody is kept waiting for the same.
	fullUntil atomic.Pointer[time.Time]
}

// NewAdmission has every place free.
func NewAdmission() *Admission {
	a := &Admission{atWork: make(chan struct{}, mostAtWork)}
	a.fullUntil.Store(new(time.Time))
	return a
}

// Enter returns nil once the request has a place, which Leave gives back.
func (a *Admission) Enter(ctx context.Context) *httperror.Problem {
	select {
	case a.atWork <- struct{}{}:
		return nil
	default:
	}
	defer a.waiting.Add(-1)
	if a.waiting.Add(1) <= mostWaiting && time.Now().After(*a.fullUntil.Load()) {
		select {
		case a.atWork <- struct{}{}:
			return nil
		case <-ctx.Done():
		case <-time.After(longestWait):
			a.fullUntil.Store(new(time.Now().Add(5 * longestWait)))
		}
	}
	return httperror.New(http.StatusServiceUnavailable, "overloaded", "We have too much to do just now. Nothing was changed, so try again in a moment.").RetryAfter(2 * time.Second)
}

// Leave follows an Enter that succeeded.
func (a *Admission) Leave() { <-a.atWork }
