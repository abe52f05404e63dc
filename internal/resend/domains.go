package resend

import (
	"context"
	"net/http"
	"slices"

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
	// Records come only with Turn.Domain.
	Records []DNSRecord
	// Capabilities are enabled or disabled.
	Capabilities struct{ Sending string }
}

// DNSRecord is one that Resend asks the domain's owner to publish.
type DNSRecord struct {
	// Purpose is SPF or DKIM for sending. Others are for receiving and tracking.
	Purpose string `json:"record"`
	Type    string `json:"type"`
	// Name is relative to the domain's zone.
	Name     string `json:"name"`
	Value    string `json:"value"`
	Priority int    `json:"priority,omitempty"`
	Status   string `json:"status"`
}

// MissingRecords are those that sending needs, and that Resend has not found yet.
func (d Domain) MissingRecords() []DNSRecord {
	return slices.DeleteFunc(slices.Clone(d.Records), func(record DNSRecord) bool {
		return record.Status == "verified" || record.Purpose != "SPF" && record.Purpose != "DKIM"
	})
}

func (d Domain) cursor() string { return d.ID }

// Domains reads all of the team's domains.
func (t *Turn) Domains(ctx context.Context) ([]Domain, *outbox.Failure) {
	domains, _, failure := readAll[Domain](ctx, t, exchange{path: []string{"domains"}})
	return domains, failure
}

// Domain reads one domain with its DNS records.
func (t *Turn) Domain(ctx context.Context, id string) (domain Domain, failure *outbox.Failure) {
	_, failure = t.do(ctx, exchange{method: http.MethodGet, path: []string{"domains", id}, into: &domain})
	return domain, failure
}

// CreateDomain adds a domain to the team.
func (t *Turn) CreateDomain(ctx context.Context, name string) (domain Domain, failure *outbox.Failure) {
	_, failure = t.do(ctx, exchange{
		method: http.MethodPost, path: []string{"domains"}, body: map[string]string{"name": name}, into: &domain,
	})
	return domain, failure
}

// VerifyDomain has Resend start to look for the domain's DNS records.
func (t *Turn) VerifyDomain(ctx context.Context, id string) *outbox.Failure {
	_, failure := t.do(ctx, exchange{method: http.MethodPost, path: []string{"domains", id, "verify"}})
	return failure
}
