// Package report is everything that is stored about one person, as JSON and as a page to print.
//
// The page is drawn from these types. A new field needs only its label, "report.field.NAME", in each language's file.
package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/proof"
)

// AccessReport holds all that erasing the person would remove.
type AccessReport struct {
	GeneratedAt time.Time       `json:"generated_at"`
	UserID      string          `json:"user_id,omitempty" doc:"The user that was asked for, if any."`
	Addresses   []ReportAddress `json:"addresses" nullable:"false"`
}

// ReportAddress is the records of one address. Each list is oldest first, and is left out if it is empty.
type ReportAddress struct {
	Email       string `json:"email"`
	OnlyClaimed bool   `json:"only_claimed,omitempty" doc:"The user never verified it, so it may be somebody else's. Only what the user's requests made is shown."`
	Withheld    bool   `json:"withheld,omitempty" doc:"Only in the reader's own copy: a name or fields from an earlier address are left out."`
	KeptOut     bool   `json:"kept_out_of_imports,omitempty" doc:"An opt-out or a complaint came while the address was not stored, and left its fingerprint."`

	Subscriber      *ReportSubscriber    `json:"subscriber,omitempty"`
	Subscriptions   []ReportSubscription `json:"subscriptions,omitempty"`
	ConsentEvents   []proof.Event        `json:"consent_events,omitempty"`
	Signups         []ReportAttempt      `json:"signups,omitempty" doc:"Confirmed or not."`
	Verifications   []ReportAttempt      `json:"verifications,omitempty"`
	Requests        []ReportRequest      `json:"sql_requests,omitempty" doc:"Calls of the SQL functions that wait, or were refused."`
	VerifiedUsers   []ReportUser         `json:"verified_users,omitempty" doc:"These outlast the retention of verifications."`
	Invitations     []ReportInvitation   `json:"invitations,omitempty" doc:"These outlast retention. The mail itself is among the signups."`
	Events          []ReportEvent        `json:"events,omitempty" doc:"Skipped signups, wrong codes, suppressions and the reader's own requests."`
	Providers       []ReportProvider     `json:"providers,omitempty"`
	Jobs            []ReportJob          `json:"jobs,omitempty" doc:"Work that waits in the outbox, other than the mail of a signup or verification."`
	CapturedMail    []ReportMail         `json:"captured_mail,omitempty" doc:"Mail in the local inbox. Its text is left out, because it holds links."`
	OperatorActions []ReportAction       `json:"operator_actions,omitempty"`
	Erasures        []ReportErasure      `json:"erasures,omitempty" doc:"Each left a fingerprint of the address."`
	KeptSuppression *ReportSuppression   `json:"kept_suppression,omitempty" doc:"What an erasure kept of a bounce or complaint."`
}

// ReportSubscriber is the record of a newsletter's reader.
type ReportSubscriber struct {
	ID                  uuid.UUID         `json:"id"`
	CreatedAt           time.Time         `json:"created_at"`
	FirstName           string            `json:"first_name,omitempty"`
	Fields              map[string]string `json:"fields,omitempty"`
	Locale              string            `json:"locale,omitempty"`
	Unsubscribed        bool              `json:"unsubscribed" doc:"The global opt-out."`
	Suppressed          string            `json:"suppressed,omitempty"`
	SuppressedAt        time.Time         `json:"suppressed_at,omitzero"`
	SuppressionLiftedAt time.Time         `json:"suppression_lifted_at,omitzero"`
}

// ReportSubscription is the reader's status on one list.
type ReportSubscription struct {
	List          string    `json:"list"`
	Status        string    `json:"status"`
	Basis         string    `json:"basis,omitempty"`
	Source        string    `json:"source,omitempty"`
	Evidence      string    `json:"evidence,omitempty" doc:"What an imported file said."`
	PolicyVersion string    `json:"policy_version,omitempty"`
	ImportedAt    time.Time `json:"imported_at,omitzero"`
	Invited       bool      `json:"invited,omitempty"`
	MailedAt      time.Time `json:"mailed_at,omitzero"`
	RemindAt      time.Time `json:"remind_at,omitzero"`
	ConfirmedAt   time.Time `json:"confirmed_at,omitzero"`
	OptedOutAt    time.Time `json:"opted_out_at,omitzero"`
}

// ReportAttempt is a signup or a verification.
type ReportAttempt struct {
	ID          uuid.UUID `json:"id"`
	Email       string    `json:"email" doc:"As it was typed."`
	Status      string    `json:"status"`
	Reason      string    `json:"reason,omitempty"`
	Origin      string    `json:"origin"`
	RequestedAt time.Time `json:"requested_at"`
	RequestIP   string    `json:"request_ip,omitempty"`
	KeyName     string    `json:"key_name,omitempty"`
	Locale      string    `json:"locale,omitempty"`

	UserID         string `json:"user_id,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	ReturnURL      string `json:"return_url,omitempty"`
	Mode           string `json:"mode,omitempty"`
	Purpose        string `json:"purpose,omitempty"`

	Source    string            `json:"source,omitempty"`
	FirstName string            `json:"first_name,omitempty"`
	Fields    map[string]string `json:"fields,omitempty"`
	Offers    string            `json:"offers,omitempty" doc:"Each as list/key, separated by spaces."`
	MovedFrom uuid.UUID         `json:"moved_from,omitzero" doc:"The subscriber whose address this one was to replace."`
	Lists     []attempt.Wording `json:"lists,omitempty"`

	CreatedAt       time.Time `json:"created_at"`
	ExpiresAt       time.Time `json:"expires_at"`
	MessageID       uuid.UUID `json:"message_id"`
	MailedAt        time.Time `json:"mailed_at,omitzero"`
	Delivery        string    `json:"delivery"`
	DeliveryProblem string    `json:"delivery_problem,omitempty"`
	ProviderID      string    `json:"provider_id,omitempty" doc:"The mail's ID at the provider."`

	CodeTries   int       `json:"code_tries,omitempty"`
	EndedAt     time.Time `json:"ended_at,omitzero" doc:"When it was confirmed, or expired."`
	ConfirmedBy string    `json:"confirmed_by,omitempty"`
	ConfirmIP   string    `json:"confirm_ip,omitempty"`
	ConfirmKey  string    `json:"confirm_key,omitempty" doc:"The idempotency key of the request that consumed it."`
}

// ReportRequest is an application's call of a SQL function.
type ReportRequest struct {
	Kind           string    `json:"kind"`
	RequestedAt    time.Time `json:"requested_at"`
	UserID         string    `json:"user_id"`
	IdempotencyKey string    `json:"idempotency_key,omitempty"`
	Email          string    `json:"email,omitempty"`
	Options        string    `json:"options,omitempty" doc:"JSON."`
	Reason         string    `json:"reason,omitempty" doc:"Why it was refused."`
	Problem        string    `json:"problem,omitempty"`
}

// ReportUser says that an application's user has verified the address.
type ReportUser struct {
	UserID     string    `json:"user_id"`
	Email      string    `json:"email"`
	CreatedAt  time.Time `json:"created_at"`
	VerifiedAt time.Time `json:"verified_at"`
	VerifiedBy string    `json:"verified_by,omitempty"`
}

// ReportInvitation says that the reader was invited to confirm a list.
type ReportInvitation struct {
	List          string    `json:"list"`
	PolicyVersion string    `json:"policy_version"`
	Audience      string    `json:"audience"`
	CreatedAt     time.Time `json:"created_at"`
	ExpiresAt     time.Time `json:"expires_at"`
	Delivery      string    `json:"delivery"`
	Suppressed    string    `json:"suppressed,omitempty"`
}

// ReportEvent is something that happened to the address and is not in the ledger.
type ReportEvent struct {
	Type       string    `json:"type"`
	Reason     string    `json:"reason,omitempty"`
	OccurredAt time.Time `json:"occurred_at"`
}

// ReportProvider is what is known of the reader's copy at a service that sends the newsletter.
type ReportProvider struct {
	Provider string `json:"provider"`
	Record   string `json:"record" doc:"JSON, whose shape may change. Resend's has its ID for the reader."`
}

// ReportJob is work about the reader that has not been done yet.
type ReportJob struct {
	Kind      string    `json:"kind"`
	CreatedAt time.Time `json:"created_at"`
	Status    string    `json:"status"`
	Problem   string    `json:"problem,omitempty"`
}

// ReportMail is a mail that was caught instead of sent.
type ReportMail struct {
	MessageID uuid.UUID `json:"message_id"`
}

// ReportAction is a line of the audit that is about the reader.
type ReportAction struct {
	Detail     string    `json:"detail"`
	OccurredAt time.Time `json:"occurred_at"`
	KeyName    string    `json:"key_name,omitempty"`
}

// ReportErasure is what an earlier erasure left.
type ReportErasure struct {
	ErasedAt time.Time    `json:"erased_at,omitzero"`
	Proof    *proof.Proof `json:"proof,omitempty"`
}

// ReportSuppression is the bounce or complaint of an address that was erased.
type ReportSuppression struct {
	Suppressed          string    `json:"suppressed,omitempty"`
	OccurredAt          time.Time `json:"occurred_at,omitzero"`
	SuppressionLiftedAt time.Time `json:"suppression_lifted_at,omitzero"`
}

// Locale is the language that the person last confirmed in, or else last asked in. It may be empty.
func (r *AccessReport) Locale() (tag string) {
	first := r.Addresses[0]
	for _, a := range slices.Concat(first.Signups, first.Verifications) {
		tag = a.Locale
	}
	if first.Subscriber != nil {
		return cmp.Or(first.Subscriber.Locale, tag)
	}
	return tag
}
