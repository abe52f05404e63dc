package resend

import (
	"context"

	"github.com/assent-mail/assent/internal/outbox"
)

// TestDomain is Resend's own, from which mail goes only to the account's owner.
const TestDomain = "resend.dev"

// Domain is one that the team has added.
type Domain struct {
	ID, Name string
	// Status is not_started, pending, verified, partially_verified, partially_failed or failed.
	Status string
	// ClickTracking is nil if Resend did not say.
	ClickTracking *bool `json:"click_tracking"`
	// Capabilities are enabled or disabled.
	Capabilities struct{ Sending string }
}

func (d Domain) cursor() string { return d.ID }

// Domains reads all of the team's domains.
func (t *Turn) Domains(ctx context.Context) ([]Domain, *outbox.Failure) {
	domains, _, failure := readAll[Domain](ctx, t, exchange{path: []string{"domains"}})
	return domains, failure
}
