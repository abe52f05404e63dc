package consent

import (
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/field"
)

// Claim is what a row of an imported file says of a person.
type Claim struct {
	Address   address.Address
	FirstName string
	Fields    field.Values
	// List and Status are what the row says of one subscription. Status is empty if it names none, as in a bounce.
	List   string
	Status Status
	// LeftAll is a global opt-out.
	LeftAll    bool
	Suppressed Suppression

	// These are the file's own dates, and zero where it gives none.
	CreatedAt, ConfirmedAt, OptedOutAt, LeftAllAt time.Time
	// LeftBy is the latest moment at which the row's opt-out, bounce or complaint can
	// have happened, given how exact its date is. It is zero if there is no date.
	LeftBy time.Time
	// Evidence is the file's own text for the dates, IP addresses and the like.
	Evidence string

	// Contradicted is set on an active claim if another row has the person as unconfirmed, or was not understood.
	Contradicted bool
	// Reason says why the claim makes nobody mailable, for a preview. It is not stored.
	Reason string
}

// Withdraws reports whether the claim stops any mail.
func (c *Claim) Withdraws() bool { return c.Status == Unsubscribed || c.LeftAll || c.Suppressed != "" }

// AddClaim adds to one person's claims. Of two that say the same it keeps the later, whichever came first.
func AddClaim(claims []Claim, c Claim) []Claim {
	for i := range claims {
		if known := &claims[i]; known.saysTheSameAs(&c) {
			if c.isLaterThan(known) {
				*known, c = c, *known
			}
			if known.FirstName == "" {
				known.FirstName = c.FirstName
			}
			known.Fields = known.Fields.Or(c.Fields)
			return claims
		}
	}
	return append(claims, c)
}

func (c *Claim) saysTheSameAs(other *Claim) bool {
	return c.List == other.List && c.Status == other.Status &&
		c.LeftAll == other.LeftAll && c.Suppressed == other.Suppressed
}

func (c *Claim) isLaterThan(other *Claim) bool {
	if c.Withdraws() { // An opt-out with no date may be from today.
		return !other.LeftBy.IsZero() && (c.LeftBy.IsZero() || c.LeftBy.After(other.LeftBy))
	}
	return c.ConfirmedAt.After(other.ConfirmedAt)
}
