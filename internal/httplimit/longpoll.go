package httplimit

import (
	"net/http"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
)

// maxLongPolls is low enough to leave connections for all requests that are admitted or waiting for admission.
const maxLongPolls = 384

// LongPolls limits the requests that only wait for something to happen. They do not count against Admission, so they
// never keep a signup or an opt-out out. The zero value is ready to use.
type LongPolls struct {
	mu    sync.Mutex
	open  int
	byKey map[string]int
}

// Admitted is the response writer of a request that holds an admission slot.
type Admitted interface {
	// LeaveAdmission frees the slot before the response begins.
	LeaveAdmission()
}

// Enter returns nil once the request has a slot, which Leave frees. A key never gets more slots than remain free, so
// one key has at most half of them, and the next at most half of the rest.
func (l *LongPolls) Enter(key string) *httperror.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey[key] >= maxLongPolls-l.open {
		const detail = "Too many requests with this key are waiting at once. Nothing was changed, so try again in a moment."
		return httperror.New(http.StatusServiceUnavailable, "overloaded", detail).RetryAfter(2 * time.Second)
	}
	if l.byKey == nil {
		l.byKey = map[string]int{}
	}
	l.open++
	l.byKey[key]++
	return nil
}

// Leave frees the slot of a successful Enter.
func (l *LongPolls) Leave(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open--
	l.byKey[key]--
	if l.byKey[key] == 0 {
		delete(l.byKey, key)
	}
}
