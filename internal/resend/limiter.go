package resend

import (
	"container/list"
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// defaultRate is a team's requests per rateWindow until a reply says otherwise.
	defaultRate = 10
	rateWindow  = time.Second
	// headroom leaves room for requests that bunch up on their way: Resend
	// allows no burst, and one 429 costs a whole second.
	headroom = 0.94
	// paddedWindow is rateWindow with about half of that room.
	paddedWindow = rateWindow + 30*time.Millisecond
	// maxHold keeps one absurd Retry-After from stopping every call for hours.
	maxHold = time.Minute
)

// limiter spaces calls evenly, just below the team's rate. A slot is given out
// only when it is due: one booked ahead would ignore a more urgent caller, a
// lowered rate and a hold.
type limiter struct {
	share float64

	mu        sync.Mutex
	teamRate  int
	lastSlot  time.Time
	heldUntil time.Time
	// recent holds a time for each slot of the last paddedWindow, oldest first:
	// when its request left, or until then when it was granted.
	recent list.List
	// queues hold a *ticket for each caller, in order of arrival.
	queues [priorities]list.List
	// alarm is set for the next slot while anybody waits.
	alarm *time.Timer
}

// ticket is one caller's claim to a slot.
type ticket struct {
	granted chan struct{}
	// slot and inRecent are set when it is granted.
	slot     time.Time
	inRecent *list.Element
}

func newLimiter(share float64) *limiter {
	if share > 0 && share < 1 {
		return &limiter{share: share, teamRate: defaultRate}
	}
	return &limiter{share: 1, teamRate: defaultRate}
}

// wait returns when a request may leave.
func (l *limiter) wait(ctx context.Context, priority Priority) (*ticket, error) {
	t := &ticket{granted: make(chan struct{})}
	queue := &l.queues[priority]
	var place *list.Element
	l.update(func() {
		// A slot that nobody was waiting for is not saved up.
		if unused := time.Now().Add(-l.spacing()); l.mostUrgent() == nil && l.lastSlot.Before(unused) {
			l.lastSlot = unused
		}
		place = queue.PushBack(t)
	})

	select {
	case <-t.granted:
	case <-ctx.Done():
	}
	if ctx.Err() == nil {
		return t, nil
	}
	l.update(func() {
		queue.Remove(place)
		if t.inRecent != nil && t.slot.Equal(l.lastSlot) { // It came too late to be used, so it is passed on.
			l.lastSlot = l.lastSlot.Add(-l.spacing())
			l.recent.Remove(t.inRecent)
		}
	})
	return nil, ctx.Err()
}

// update makes a change, gives out the slots that are due, and sets the alarm.
func (l *limiter) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	if l.alarm != nil {
		l.alarm.Stop()
	}
	for queue := l.mostUrgent(); queue != nil; queue = l.mostUrgent() {
		now := time.Now()
		due := l.nextSlot(now)
		if due.After(now) {
			l.alarm = time.AfterFunc(due.Sub(now), func() { l.update(func() {}) })
			return
		}
		// An alarm that rings a little late does not slow the pace, and one that
		// rings very late makes up for one slot at most.
		l.lastSlot = latest(due, now.Add(-l.spacing()))
		t := queue.Remove(queue.Front()).(*ticket)
		t.slot, t.inRecent = l.lastSlot, l.recent.PushBack(now)
		close(t.granted)
	}
}

// mostUrgent returns nil if nobody waits.
func (l *limiter) mostUrgent() *list.List {
	for i := range l.queues {
		if l.queues[i].Len() > 0 {
			return &l.queues[i]
		}
	}
	return nil
}

func (l *limiter) spacing() time.Duration {
	return time.Duration(float64(rateWindow) / (float64(l.teamRate) * headroom * l.share))
}

func (l *limiter) nextSlot(now time.Time) time.Time {
	expiry := func() time.Time { return l.recent.Front().Value.(time.Time).Add(paddedWindow) }
	for l.recent.Len() > 0 && !expiry().After(now) {
		l.recent.Remove(l.recent.Front())
	}
	due := latest(l.lastSlot.Add(l.spacing()), l.heldUntil)
	if l.recent.Len() >= l.teamRate {
		return latest(due, expiry())
	}
	return due
}

// depart notes that a ticket's request is leaving. The holder of a Turn may use
// its slot late, and Resend counts the request from then.
func (l *limiter) depart(t *ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recent.Remove(t.inRecent)
	l.recent.PushBack(time.Now())
}

// follow adopts the rate that a reply states, up or down.
func (l *limiter) follow(header http.Header) {
	stated, err := strconv.Atoi(header.Get("Ratelimit-Limit"))
	if err != nil || stated < 1 {
		return
	}
	l.update(func() {
		if stated < l.teamRate {
			// What left at the old pace still counts against the current window.
			l.heldUntil = latest(l.heldUntil, time.Now().Add(rateWindow))
		}
		if stated > l.teamRate {
			// The shorter spacing must not count time gone by as slots saved up.
			l.lastSlot = time.Now()
		}
		l.teamRate = stated
	})
}

// holdFor gives out no slot for that long.
func (l *limiter) holdFor(d time.Duration) {
	l.update(func() { l.heldUntil = latest(l.heldUntil, time.Now().Add(min(d, maxHold))) })
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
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
