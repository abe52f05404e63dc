package optin

import (
	"cmp"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/surge"
)

// countedRequest is a request on its way through the allowance.
type countedRequest struct {
	surge.Request
	// isLeased says that the replica's lease has given it this admission, so it does not need the meter.
	isLeased  bool
	admission surge.Admission
	// renews says that its transaction settles endedLease, if there is one, and takes the next.
	renews     bool
	endedLease *surge.Lease
}

// beginCount comes before the transaction, and endCount after it. The ID is the new attempt's.
func (s *Allowance) beginCount(v Visitor, to address.Address, id uuid.UUID) *countedRequest {
	c := &countedRequest{Request: s.surgeRequest(v, to, id)}
	// Only a transaction can tell whether a proof of work is new.
	if v.isLimited(to) && s.SurgePerHour > 0 && v.Solution == "" && s.Challenge != ChallengeAlways {
		s.leases.admit(c, s.Commits.Now())
	}
	return c
}

func (s *Allowance) endCount(c *countedRequest, entered admitted) {
	if c.renews {
		s.leases.renewed(entered.nextLease)
	}
}

// leaseHolder keeps this replica's lease on the allowance. The first request that the lease
// does not admit settles it and takes the next, in the transaction that it needs anyway.
type leaseHolder struct {
	mu sync.Mutex
	// ended is kept until there is a newer one, since the transaction that was to settle it may have failed.
	lease, ended *surge.Lease
	renewing     bool
}

// admit either admits the request, or may have it renew the lease. Then it must end with a call of renewed.
func (h *leaseHolder) admit(c *countedRequest, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.admission, c.isLeased = h.lease.Admit(c.Request, now)
	if !c.isLeased && !h.renewing {
		h.renewing, h.lease, h.ended = true, nil, cmp.Or(h.lease, h.ended)
		c.renews, c.endedLease = true, h.ended
	}
}

// renewed takes the next lease, which is nil if there was no room or the transaction failed.
func (h *leaseHolder) renewed(next *surge.Lease) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.renewing, h.lease = false, next
}
