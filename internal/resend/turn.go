package resend

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Priority decides who gets the next slot of the rate limit. Callers of equal
// priority go in order of arrival.
type Priority int

// The priorities, most urgent first.
const (
	ForOptOut Priority = iota
	ForMail
	ForOptIn
	ForReconciliation

	priorities = iota

	// ForImport takes turns with reconciliation: either can last for hours.
	ForImport = ForReconciliation
)

// Turn is a slot of the rate limit. Its first request leaves at once, and each
// later one waits for another slot at the same priority. A Turn that is not
// needed after all can be dropped.
//
// Its methods name a contact by ref, which is its ID or its address in the
// letter case that Resend holds. Each makes one try, and fails with:
//
//   - Refused for an unknown topic or segment, or anything else about the request
//   - Paused for the API key or the base URL
//   - Throttled for the rate limit, and Deferred for a locked object
//   - Unavailable, when Resend fails or is silent; the outcome is unknown unless nothing was sent
type Turn struct {
	client   *Client
	priority Priority
	// unused is the first request's ticket, until that is made.
	unused atomic.Pointer[ticket]
}

// Turn waits for a slot, so that the caller can decide what to send after the
// wait. It fails if ctx ends first, and the slot then goes to another caller.
func (c *Client) Turn(ctx context.Context, priority Priority) (*Turn, error) {
	if priority < 0 || priority >= priorities {
		return nil, fmt.Errorf("unknown priority %d", priority)
	}
	ticket, err := c.limiter.wait(ctx, priority)
	if err != nil {
		return nil, err
	}
	turn := &Turn{client: c, priority: priority}
	turn.unused.Store(ticket)
	return turn, nil
}

func (t *Turn) try(ctx context.Context, method, path string, header http.Header, body []byte) (*answer, *outbox.Failure) {
	ticket := t.unused.Swap(nil)
	if ticket == nil {
		var err error
		ticket, err = t.client.limiter.wait(ctx, t.priority)
		if err != nil {
			return nil, t.client.unavailable("gave up waiting for a turn at Resend", err, false)
		}
	}
	t.client.limiter.depart(ticket)
	start := time.Now()
	reply, failure := t.client.try(ctx, method, path, header, body)
	if timed := t.client.options.Timed; timed != nil {
		timed(time.Since(start), failure == nil && (reply.ok() || reply.status == http.StatusNotFound))
	}
	return reply, failure
}
