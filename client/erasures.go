package client

import (
	"context"
	"time"
)

// Keep is what an erasure leaves behind.
type Keep string

// What can be kept.
const (
	// KeepFingerprint, the default, stops a later import from bringing the address back. An address that bounced or
	// complained stays suppressed.
	KeepFingerprint Keep = "fingerprint"
	// KeepProof also keeps the evidence of consent.
	KeepProof   Keep = "proof"
	KeepNothing Keep = "nothing"
)

// Erasure names a person by Email, UserID or both.
type Erasure struct {
	Email string `json:"email,omitempty"`
	// UserID also erases every address that this user has verified, however long ago.
	UserID string `json:"user_id,omitempty"`
	Keep   Keep   `json:"keep,omitempty"`
}

// ErasureReceipt names the person only by fingerprints. Keep it, to erase again after a restore.
type ErasureReceipt struct {
	ID                  string    `json:"id"`
	ErasedAt            time.Time `json:"erased_at"`
	Keep                Keep      `json:"keep"`
	AddressFingerprints []string  `json:"address_fingerprints"`
	UserFingerprint     string    `json:"user_fingerprint,omitempty"`

	// Found is false if nothing was on record, so that nobody was erased.
	Found                   bool `json:"found"`
	SubscribersErased       int  `json:"subscribers_erased"`
	AttemptsErased          int  `json:"attempts_erased"`
	VerifiedAddressesErased int  `json:"verified_addresses_erased"`
}

// Erase erases a person, in Assent and at Resend. It is not retried once it may have taken effect.
// Repeating it does no harm, but is left
// to the caller: the second receipt would not list what the first request erased.
func (c *Client) Erase(ctx context.Context, erasure Erasure) (*ErasureReceipt, error) {
	r := post("/v1/erasures", erasure)
	r.once = true
	return call[ErasureReceipt](ctx, c, r)
}

// EraseAgain erases whatever a restore has brought back of a receipt's person.
func (c *Client) EraseAgain(ctx context.Context, receipt *ErasureReceipt) (*ErasureReceipt, error) {
	return call[ErasureReceipt](ctx, c, post("/v1/erasures", map[string]any{"receipt": receipt}))
}
