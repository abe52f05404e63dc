package surge

import (
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/assent-mail/assent/internal/address"
)

const (
	// creditsPerDomain is all that a bot gains in an hour by confirming addresses of its own.
	creditsPerDomain = 10
	// Domains that share a bucket share their credits, which errs on the side of holding.
	buckets = 1024
)

// Domains counts this hour's confirmations from domains that are no large mailbox
// provider. It is stored as JSON, has a fixed size, and names no domain.
type Domains struct {
	Since  time.Time `json:"since"`
	Counts []byte    `json:"counts"`
}

// Owner is the part of an address's domain that somebody had to register.
func Owner(a address.Address) string {
	owner, err := publicsuffix.EffectiveTLDPlusOne(a.Domain())
	if err != nil {
		return a.Domain()
	}
	return owner
}

// Earns counts a confirmation, given a keyed hash of its Owner, and reports whether it earns credit.
func (d *Domains) Earns(hash uint64, now time.Time) bool {
	if len(d.Counts) != buckets || now.Sub(d.Since) >= time.Hour {
		d.Since, d.Counts = now, make([]byte, buckets)
	}
	count := &d.Counts[hash%buckets]
	if *count >= creditsPerDomain {
		return false
	}
	*count++
	return true
}
