package client

import (
	"context"
	"encoding/json"
	"time"
)

// Proof is all that is on record of an address's consent.
type Proof struct {
	SubscriberID  string              `json:"subscriber_id"`
	Email         string              `json:"email"`
	GeneratedAt   time.Time           `json:"generated_at"`
	ErasedAt      time.Time           `json:"erased_at"`
	Unsubscribed  bool                `json:"unsubscribed"`
	Suppressed    string              `json:"suppressed"`
	Subscriptions []ProofSubscription `json:"subscriptions"`
	Events        []ProofEvent        `json:"events"`
	Suppressions  []ProofSuppression  `json:"suppressions"`
	Verifications []ProofVerification `json:"verifications"`
	// Earlier are the proofs that erasures of the address kept.
	Earlier []Proof `json:"earlier"`
}

// ProofSubscription is the status on one list.
type ProofSubscription struct {
	List     string             `json:"list"`
	ListName string             `json:"list_name"`
	Status   SubscriptionStatus `json:"status"`
	Basis    string             `json:"basis"`
}

// ProofEvent is a line of the ledger with its evidence.
type ProofEvent struct {
	ID              string    `json:"id"`
	Action          string    `json:"action"`
	List            string    `json:"list"`
	ListName        string    `json:"list_name"`
	Source          string    `json:"source"`
	FormVersion     string    `json:"form_version"`
	PolicyVersion   string    `json:"policy_version"`
	ConsentText     string    `json:"consent_text"`
	Evidence        string    `json:"evidence"`
	OccurredAt      time.Time `json:"occurred_at"`
	ClaimedAt       time.Time `json:"claimed_at"`
	RequestedAt     time.Time `json:"requested_at"`
	RequestIP       string    `json:"request_ip"`
	SentByPublisher bool      `json:"sent_by_publisher"`
	MailedAt        time.Time `json:"mailed_at"`
	MessageID       string    `json:"message_id"`
	ConfirmedAt     time.Time `json:"confirmed_at"`
	ConfirmedBy     string    `json:"confirmed_by"`
	ConfirmIP       string    `json:"confirm_ip"`
}

// ProofSuppression is a bounce or a complaint, or the lifting of one.
type ProofSuppression struct {
	Reason     string    `json:"reason"`
	Lifted     bool      `json:"lifted"`
	OccurredAt time.Time `json:"occurred_at"`
}

// ProofVerification is a verification of the address.
type ProofVerification struct {
	UserID      string             `json:"user_id"`
	Status      VerificationStatus `json:"status"`
	RequestedAt time.Time          `json:"requested_at"`
	MailedAt    time.Time          `json:"mailed_at"`
	MessageID   string             `json:"message_id"`
	VerifiedAt  time.Time          `json:"verified_at"`
	VerifiedBy  string             `json:"verified_by"`
	ConfirmIP   string             `json:"confirm_ip"`
}

// Person is named by Email, UserID or both.
type Person struct {
	Email  string `json:"email,omitempty"`
	UserID string `json:"user_id,omitempty"`
}

// Proof returns the proof of a subscriber's consent.
func (c *Client) Proof(ctx context.Context, subscriberID string) (*Proof, error) {
	return call[Proof](ctx, c, get("/v1/subscribers/"+segment(subscriberID)+"/proof"))
}

// ProofByEmail also finds an address that has only verifications, or that was erased with KeepProof.
func (c *Client) ProofByEmail(ctx context.Context, email string) (*Proof, error) {
	return call[Proof](ctx, c, post("/v1/proofs/lookup", byEmail{email}))
}

// ProofPage is ProofByEmail as an HTML page to print.
func (c *Client) ProofPage(ctx context.Context, email string) (page []byte, err error) {
	_, err = c.send(ctx, post("/v1/proofs/lookup?format=html", byEmail{email}), &page)
	return page, err
}

// AccessReport returns all that is stored about a person, as a JSON document to give them.
func (c *Client) AccessReport(ctx context.Context, person Person) (report json.RawMessage, err error) {
	_, err = c.send(ctx, post("/v1/access-reports", person), &report)
	return report, err
}

// AccessReportPage is AccessReport as an HTML page. The locale may be empty.
func (c *Client) AccessReportPage(ctx context.Context, person Person, locale string) (page []byte, err error) {
	query := queryOf(map[string]string{"format": "html", "locale": locale})
	_, err = c.send(ctx, post("/v1/access-reports?"+query.Encode(), person), &page)
	return page, err
}
