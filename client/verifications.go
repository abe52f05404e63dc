package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"net/url"
	"time"
)

const verificationsPath = "/v1/email-verifications"

// Mode is what it takes to answer a verification.
type Mode string

// The modes.
const (
	// ModeLink takes the link or the code.
	ModeLink        Mode = "link"
	ModeCode        Mode = "code"
	ModeLinkAndCode Mode = "link_and_code"
)

// VerificationStatus is the state of a verification.
type VerificationStatus string

// A verification is pending until it is consumed or expires.
const (
	VerificationPending  VerificationStatus = "pending"
	VerificationConsumed VerificationStatus = "consumed"
	VerificationExpired  VerificationStatus = "expired"
)

// Verification is one request that a user prove an address. It never holds the token or the code.
type Verification struct {
	ID     string `json:"id"`
	UserID string `json:"user_id"`
	// Email is the one address that it proves. The user may have changed theirs since.
	Email  string             `json:"email"`
	Status VerificationStatus `json:"status"`
	// Reason is why it expired: timeout, replaced, cancelled or undeliverable.
	Reason string `json:"reason"`
	Mode   Mode   `json:"mode"`
	// Purpose is signup or change_email.
	Purpose string `json:"purpose"`
	// Lists are the newsletters that its mail also asks about.
	Lists      []string  `json:"lists"`
	CreatedAt  time.Time `json:"created_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	ConsumedAt time.Time `json:"consumed_at"`
	// EventID and MessageID are in the server's log.
	EventID   string `json:"event_id"`
	MessageID string `json:"message_id"`
	// Delivery is queued, paused, sent, delivered, bounced, failed or unknown.
	Delivery        string `json:"delivery"`
	DeliveryProblem string `json:"delivery_problem"`
	// KeyName is that of the API key that asked for it.
	KeyName string `json:"key_name"`

	// Replayed is set by CreateVerification if an earlier request, or an earlier try of this one, made it.
	Replayed bool `json:"-"`
}

// VerificationRequest needs a UserID and an Email.
type VerificationRequest struct {
	// IdempotencyKey is made for this call if it is empty.
	IdempotencyKey string `json:"-"`
	UserID         string `json:"user_id"`
	Email          string `json:"email"`
	Locale         string `json:"locale,omitempty"`
	// ReturnURL is where the hosted page leads afterwards, on a site in allowed_origins.
	ReturnURL string `json:"return_url,omitempty"`
	// Mode is empty for the one in the server's settings.
	Mode Mode `json:"mode,omitempty"`
	// Purpose is "change_email" for the new address of an account. Empty means "signup".
	Purpose string `json:"purpose,omitempty"`
	// Subscribe is set only if the user ticked a box that showed the lists' wording.
	Subscribe *Checkbox `json:"subscribe,omitempty"`
}

// Checkbox is a newsletter signup that shares a verification's mail.
type Checkbox struct {
	Lists []string `json:"lists"`
	// FormVersion is the label of the wording that the form showed. Without it, today's is recorded.
	FormVersion string `json:"form_version,omitempty"`
	FirstName   string `json:"first_name,omitempty"`
	Source      string `json:"source,omitempty"`
	IP          string `json:"ip,omitempty"`
	// Fields are the answers to the lists' extra fields, by key.
	Fields map[string]string `json:"fields,omitempty"`
	// Replaces is the reader's old address, in a change of address.
	Replaces string `json:"replaces,omitempty"`
}

// Answer is what a user brings from their mail.
type Answer struct {
	// IdempotencyKey is made for this call if it is empty.
	IdempotencyKey string `json:"-"`
	// Token is from the link's query.
	Token string `json:"token,omitempty"`
	Code  string `json:"code,omitempty"`
}

func keyed(path, key string, body any) request {
	r := post(path, body)
	r.idempotencyKey = cmp.Or(key, rand.Text())
	return r
}

// CreateVerification mails a link and a code to a user, once for each idempotency key.
func (c *Client) CreateVerification(ctx context.Context, asked VerificationRequest) (*Verification, error) {
	var created Verification
	header, err := c.send(ctx, keyed(verificationsPath, asked.IdempotencyKey, asked), &created)
	if err != nil {
		return nil, err
	}
	created.Replayed = header.Get("Idempotent-Replayed") == "true"
	return &created, nil
}

// ConsumeToken uses a verification up by its token, with its code too in ModeLinkAndCode.
// Call it on a POST only: mail scanners follow links.
func (c *Client) ConsumeToken(ctx context.Context, answer Answer) (*Verification, error) {
	return call[Verification](ctx, c, keyed(verificationsPath+"/consume", answer.IdempotencyKey, answer))
}

// ConsumeCode uses a verification up by its code. Five wrong ones end the code,
// and a wrong one whose answer was lost counts again when it is retried.
func (c *Client) ConsumeCode(ctx context.Context, id string, answer Answer) (*Verification, error) {
	return call[Verification](ctx, c, keyed(verificationsPath+"/"+segment(id)+"/consume", answer.IdempotencyKey, answer))
}

// CancelVerification cancels a pending verification.
func (c *Client) CancelVerification(ctx context.Context, id string) (*Verification, error) {
	return call[Verification](ctx, c, post(verificationsPath+"/"+segment(id)+"/cancel", nil))
}

// Verification returns the verification with the ID.
func (c *Client) Verification(ctx context.Context, id string) (*Verification, error) {
	return call[Verification](ctx, c, get(verificationsPath+"/"+segment(id)))
}

// Verifications yields a user's verifications, oldest first. It ends after an error.
func (c *Client) Verifications(ctx context.Context, userID string) iter.Seq2[*Verification, error] {
	return each[Verification](ctx, c, verificationsPath, url.Values{"user_id": {userID}})
}

// VerificationsByEmail yields the verifications that were sent to an address. It ends after an error.
func (c *Client) VerificationsByEmail(ctx context.Context, email string) iter.Seq2[*Verification, error] {
	return eachOf[Verification](ctx, c, post(verificationsPath+"/lookup", byEmail{email}), url.Values{})
}
