// Package proof is the evidence of one person's consent, as JSON and as a page to print.
package proof

import "time"

// Proof is all that is on record of an address's consent. An erasure may store
// it as JSON, so its names must not change.
type Proof struct {
	SubscriberID string    `json:"subscriber_id,omitempty" doc:"Absent where the address has only verifications."`
	Email        string    `json:"email,omitempty" doc:"Absent where the address was erased and the proof was asked for by ID."`
	GeneratedAt  time.Time `json:"generated_at"`
	ErasedAt     time.Time `json:"erased_at,omitzero" doc:"Set where this is what an erasure kept."`

	Unsubscribed  bool                `json:"unsubscribed" doc:"The global opt-out."`
	Suppressed    string              `json:"suppressed,omitempty"`
	Subscriptions []SubscriptionState `json:"subscriptions" nullable:"false"`
	Events        []Event             `json:"events" nullable:"false" doc:"The ledger, oldest first."`
	Suppressions  []Suppression       `json:"suppressions" nullable:"false"`

	Verifications []AddressVerification `json:"verifications,omitempty" doc:"Those of an application's users, oldest first. They give no consent."`

	Earlier []Proof `json:"earlier,omitempty" doc:"What earlier erasures of this address kept."`
}

// SubscriptionState is the state of one subscription when the proof was made.
type SubscriptionState struct {
	List     string `json:"list"`
	ListName string `json:"list_name,omitempty" doc:"What the list was called when the proof was made."`
	Status   string `json:"status"`
	Basis    string `json:"basis,omitempty" doc:"double_opt_in or imported, for the latest consent."`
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

	RequestedAt     time.Time `json:"requested_at,omitzero"`
	RequestIP       string    `json:"request_ip,omitempty"`
	SentByPublisher bool      `json:"sent_by_publisher,omitempty" doc:"The publisher asked for the confirmed mail, in the console."`
	MailedAt        time.Time `json:"mailed_at,omitzero"`
	MessageID       string    `json:"message_id,omitempty"`
	ConfirmedAt     time.Time `json:"confirmed_at,omitzero"`
	ConfirmIP       string    `json:"confirm_ip,omitempty"`
	ConfirmedBy     string    `json:"confirmed_by,omitempty" doc:"link or code."`

	ClaimedAt time.Time `json:"claimed_at,omitzero" doc:"The date that an imported file gave. occurred_at is the time of the import."`
	Evidence  string    `json:"evidence,omitempty" doc:"What an imported file said, in its own words."`
}

// AddressVerification is a user's request to prove the address.
// Once retention has pruned it, only who verified, when and how is left.
type AddressVerification struct {
	UserID string `json:"user_id,omitempty" doc:"Absent in what an erasure kept."`
	Status string `json:"status" enum:"pending,consumed,expired"`

	RequestedAt time.Time `json:"requested_at,omitzero"`
	MailedAt    time.Time `json:"mailed_at,omitzero"`
	MessageID   string    `json:"message_id,omitempty"`
	VerifiedAt  time.Time `json:"verified_at,omitzero"`
	VerifiedBy  string    `json:"verified_by,omitempty" doc:"link or code."`
	ConfirmIP   string    `json:"confirm_ip,omitempty"`
}

// At is when it was verified, or else requested.
func (v *AddressVerification) At() time.Time {
	if v.VerifiedAt.IsZero() {
		return v.RequestedAt
	}
	return v.VerifiedAt
}

// Suppression records that mail to the address was stopped, or allowed again.
type Suppression struct {
	Lifted     bool      `json:"lifted"`
	Reason     string    `json:"reason"`
	OccurredAt time.Time `json:"occurred_at"`
}
