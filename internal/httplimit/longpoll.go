package httplimit

import (
	"net/http"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/httperror"
)

// mostLongPolls leaves connections free beside those of all requests that are admitted or wait to be.
const mostLongPolls = 384

// LongPolls bounds the requests that only wait for something to happen. They are counted apart from those at work,
// so they never keep a signup or an opt-out out. The zero value has every place free.
type LongPolls struct {
	mu    sync.Mutex
	open  int
	byKey map[string]int
}

// Admitted is an answer whose request has a place among those at work.
type Admitted interface {
	// LeaveAdmission gives the place back before the answer begins.
	LeaveAdmission()
}

// Enter returns nil once the request has a place, which Leave gives back. A key never
// gets more places than stay free, so one key has half of them at most, and the next half of the rest.
func (l *LongPolls) Enter(key string) *httperror.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey[key] >= mostLongPolls-l.open {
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

// Leave follows an Enter that succeeded.
func (l *LongPolls) Leave(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open--
	l.byKey[key]--
	if l.byKey[key] == 0 {
		delete(l.byKey, key)
	}
}
