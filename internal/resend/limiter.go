package resend

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// defaultRate is a team's requests per rateWindow until a reply says otherwise.
	defaultRate = 10
	rateWindow  = time.Second
	// rateShare leaves room for requests that bunch up on their way: Resend
	// allows no burst, and one 429 costs a whole second.
	rateShare = 0.94
	// maxHold keeps one wild Retry-After from stopping every call for hours.
	maxHold = time.Minute
)

// limiter spaces calls evenly, just below the team's rate.
type limiter struct {
	pace *rate.Limiter
	// turn lets one caller at a time book a slot. Slots booked ahead would
	// ignore a lowered rate, and go off together at the end of a hold.
	turn chan struct{}

	mu        sync.Mutex
	heldUntil time.Time
}

func newLimiter() *limiter {
	return &limiter{pace: rate.NewLimiter(paceFor(defaultRate), 1), turn: make(chan struct{}, 1)}
}

func paceFor(perSecond int) rate.Limit { return rate.Limit(perSecond) * rateShare }

// wait returns nil when a request may leave.
func (l *limiter) wait(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		if err := l.pace.Wait(ctx); err != nil {
			return err
		}
		hold := l.holdLeft()
		if hold <= 0 {
			return nil
		}
		select {
		case <-time.After(hold):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// follow adopts the rate that a reply states, up or down.
func (l *limiter) follow(header http.Header) {
	stated, err := strconv.Atoi(header.Get("Ratelimit-Limit"))
	if err != nil || stated < 1 {
		return
	}
	pace := paceFor(stated)
	if pace < l.pace.Limit() {
		// What left at the old pace still counts against the current window.
		l.holdFor(rateWindow)
	}
	l.pace.SetLimit(pace)
}

// holdFor lets no request leave for that long.
func (l *limiter) holdFor(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(min(d, maxHold)); until.After(l.heldUntil) {
		l.heldUntil = until
	}
}

func (l *limiter) holdLeft() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.heldUntil)
}

// retryAfter is the wait that a reply asks for, or zero. Resend gives seconds;
// a proxy may give a date (RFC 9110, section 10.2.3).
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return seconds(value)
}

func seconds(value string) time.Duration {
	d, _ := time.ParseDuration(value + "s")
	return max(d, 0)
}
