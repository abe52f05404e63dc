// Package proof is the evidence of one person's consent, as JSON and as a page to print.
package proof

import "time"

// Proof is all that is on record of an address's consent. An erasure may store
// it as JSON, so its names must not change.
type Proof struct {
	SubscriberID string    `json:"subscriber_id"`
	Email        string    `json:"email,omitempty" doc:"Absent where the address was erased and the proof was asked for by ID."`
	GeneratedAt  time.Time `json:"generated_at"`
	ErasedAt     time.Time `json:"erased_at,omitzero" doc:"Set where this is what an erasure kept."`

	Unsubscribed  bool          `json:"unsubscribed" doc:"The global opt-out."`
	Suppressed    string        `json:"suppressed,omitempty"`
	Subscriptions []Standing    `json:"subscriptions" nullable:"false"`
	Events        []Event       `json:"events" nullable:"false" doc:"The ledger, oldest first."`
	Suppressions  []Suppression `json:"suppressions" nullable:"false"`

	Earlier []Proof `json:"earlier,omitempty" doc:"What earlier erasures of this address kept."`
}

// Standing is how a list stood when the proof was made.
type Standing struct {
	List   string `json:"list"`
	Status string `json:"status"`
	Basis  string `json:"basis,omitempty" doc:"double_opt_in or imported, for the latest consent."`
}

// Event is a line of the ledger. An opt-in has the evidence behind it.
type Event struct {
	ID         string    `json:"id"`
	Action     string    `json:"action"`
	List       string    `json:"list,omitempty" doc:"Absent in a global opt-out."`
	Source     string    `json:"source"`
	OccurredAt time.Time `json:"occurred_at"`

	ListName      string `json:"list_name,omitempty"`
	ConsentText   string `json:"consent_text,omitempty"`
	FormVersion   string `json:"form_version,omitempty"`
	PolicyVersion string `json:"policy_version,omitempty"`

	RequestedAt time.Time `json:"requested_at,omitzero"`
	RequestIP   string    `json:"request_ip,omitempty"`
	MailedAt    time.Time `json:"mailed_at,omitzero"`
	MessageID   string    `json:"message_id,omitempty"`
	ConfirmedAt time.Time `json:"confirmed_at,omitzero"`
	ConfirmIP   string    `json:"confirm_ip,omitempty"`
	ConfirmedBy string    `json:"confirmed_by,omitempty" doc:"link or code."`

	ClaimedAt time.Time `json:"claimed_at,omitzero" doc:"The date that an imported file gave. occurred_at is the time of the import."`
	Evidence  string    `json:"evidence,omitempty" doc:"What an imported file said, in its own words."`
}

// Suppression is mail to the address being stopped, or let go again.
type Suppression struct {
	Lifted     bool      `json:"lifted"`
	Reason     string    `json:"reason"`
	OccurredAt time.Time `json:"occurred_at"`
}
