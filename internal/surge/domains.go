package surge

import (
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/assent-mail/assent/internal/address"
)

const (
	// creditsPerDomain limits what a bot gains in an hour by confirming addresses at its own domain.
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

// Owner is the part of an address's domain that somebody had to register. The
// suffix list's private entries do not count: many of them give names away.
func Owner(a address.Address) string {
	for owner := a.Domain(); ; {
		_, parent, _ := strings.Cut(owner, ".")
		suffix, icann := publicsuffix.PublicSuffix(parent)
		if icann && suffix == parent || !strings.Contains(parent, ".") {
			return owner
		}
		owner = parent
	}
}

// Earns counts a confirmation, given a keyed hash of its Owner, and reports whether it earns credit.
func (d *Domains) Earns(hash uint64, now time.Time) bool {
	if len(d.Counts) != buckets || now.Sub(d.Since).Abs() >= time.Hour {
		d.Since, d.Counts = now, make([]byte, buckets)
	}
	count := &d.Counts[hash%buckets]
	if *count >= creditsPerDomain {
		return false
	}
	*count++
	return true
}
