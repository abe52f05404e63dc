package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// SignupRecord is one request to subscribe, with its attempt or why it was skipped.
type SignupRecord struct {
	OccurredAt time.Time      `json:"occurred_at"`
	Skipped    string         `json:"skipped"`
	Attempt    *SignupAttempt `json:"attempt"`
}

// SignupAttempt is a confirmation mail and what became of it.
type SignupAttempt struct {
	ID              string             `json:"id"`
	Email           string             `json:"email"`
	Lists           []string           `json:"lists"`
	Origin          string             `json:"origin"`
	Status          VerificationStatus `json:"status"`
	Reason          string             `json:"reason"`
	CreatedAt       time.Time          `json:"created_at"`
	ExpiresAt       time.Time          `json:"expires_at"`
	ConsumedAt      time.Time          `json:"consumed_at"`
	ConfirmedBy     string             `json:"confirmed_by"`
	RequestIP       string             `json:"request_ip"`
	ConfirmIP       string             `json:"confirm_ip"`
	KeyName         string             `json:"key_name"`
	EventID         string             `json:"event_id"`
	MessageID       string             `json:"message_id"`
	Delivery        string             `json:"delivery"`
	DeliveryProblem string             `json:"delivery_problem"`
}

// Suppression reports that mail to an address must stop.
type Suppression struct {
	Email string `json:"email"`
	// Reason is bounce, for a hard one, or complaint, which is also a global opt-out.
	Reason string `json:"reason"`
	Source string `json:"source,omitempty"`
}

// Signups yields a subscriber's requests, which answer "I never got the mail". It ends after an error.
func (c *Client) Signups(ctx context.Context, subscriberID string) iter.Seq2[*SignupRecord, error] {
	return each[SignupRecord](ctx, c, "/v1/subscribers/"+segment(subscriberID)+"/signups", url.Values{})
}

// Suppress stops all mail to an address.
func (c *Client) Suppress(ctx context.Context, suppression Suppression) error {
	_, err := call[struct{}](ctx, c, post("/v1/suppressions", suppression))
	return err
}

// LiftSuppression lets mail go to an address again. It gives no consent. It is not retried once it may have
// taken effect, as that could lift a new suppression.
func (c *Client) LiftSuppression(ctx context.Context, email, reason string) (*Subscriber, error) {
	r := post("/v1/suppressions/lift", map[string]string{"email": email, "reason": reason})
	r.once = true
	return call[Subscriber](ctx, c, r)
}
