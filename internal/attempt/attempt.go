// Package attempt holds the rules for one request to prove a mailbox: how it is
// issued, replaced, expired and consumed. It does no I/O and reads no clock.
package attempt

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/field"
)

// Flow is what an attempt is for.
type Flow string

// The flows.
const (
	Newsletter   Flow = "newsletter"
	Verification Flow = "verification"
)

// Status moves once, from Pending to one of the others.
type Status string

// The statuses.
const (
	Pending  Status = "pending"
	Consumed Status = "consumed"
	Expired  Status = "expired"
)

// Reason says why an attempt expired.
type Reason string

// The reasons.
const (
	Timeout       Reason = "timeout"
	Replaced      Reason = "replaced"
	Cancelled     Reason = "cancelled"
	Undeliverable Reason = "undeliverable"
)

// Attempt is one mailed link and code.
type Attempt struct {
	ID   uuid.UUID
	Flow Flow
	Request
	Credentials

	Status    Status
	Reason    Reason
	CodeTries int
	CreatedAt time.Time
	ExpiresAt time.Time
	// EndedAt is when it was consumed or expired.
	EndedAt time.Time
	Answer  Answer
	Mail    Mail
}

// Request is what was asked for, and by whom.
type Request struct {
	Origin  Origin
	Address address.Address
	// RequestedAt is when somebody asked. An attempt that is reissued keeps the time of the one that it replaces.
	RequestedAt time.Time
	RequestIP   string
	// KeyName is that of the API key that asked. It is empty if a reader asked.
	KeyName string
	// Locale is the language of its mail and pages.
	Locale string

	// A verification has these.
	UserID         string
	IdempotencyKey string
	RequestDigest  []byte
	ReturnURL      string
	Mode           Mode
	// Purpose is empty for ForSignup.
	Purpose Purpose

	// A signup has these, and so does a verification that subscribes too.
	Lists     []Wording
	Source    string
	FirstName string
	Fields    field.Values
	Offers    Offers
	// MovedFrom is the subscriber who leaves the lists when this is confirmed, in a change of address.
	MovedFrom uuid.UUID
	// Reconfirms says that the reader was on all of the lists already, so the mail asks them to agree again.
	Reconfirms bool

	// Admission is how an anonymous signup was counted against the hour's allowance: a surge.Admission, as text.
	Admission string
}

// Wording is what a reader was shown of a list. It is stored as JSON.
type Wording struct {
	List          string `json:"list"`
	Name          string `json:"name"`
	ConsentText   string `json:"consent_text"`
	FormVersion   string `json:"form_version"`
	PolicyVersion string `json:"policy_version"`
	// Locale is the language that it is in.
	Locale string `json:"locale,omitempty"`
}

// ID lets a form say exactly what it showed.
func (w Wording) ID() string {
	parts := []string{w.List, w.Name, w.ConsentText, w.FormVersion, w.PolicyVersion, w.Locale}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Credentials are the digests of the two secrets in the mail.
type Credentials struct {
	TokenDigest []byte
	CodeDigest  []byte
}

// Issue makes a pending attempt. Its life is never extended.
func Issue(
	id uuid.UUID, flow Flow, request Request, credentials Credentials, mail Mail, lifetime time.Duration, now time.Time,
) *Attempt {
	if request.Origin.IsNewRequest() {
		request.RequestedAt = now
	}
	mail.Delivery = Queued
	return &Attempt{
		ID: id, Flow: flow, Request: request, Credentials: credentials, Mail: mail,
		Status: Pending, CreatedAt: now, ExpiresAt: now.Add(lifetime),
	}
}

// Age brings the attempt up to date: past its deadline it is expired, whether
// or not that has been stored yet.
func (a *Attempt) Age(now time.Time) {
	if a.Status == Pending && !now.Before(a.ExpiresAt) {
		a.Status, a.Reason, a.EndedAt = Expired, Timeout, a.ExpiresAt
	}
}

// End expires the attempt, unless it has ended already.
func (a *Attempt) End(reason Reason, now time.Time) {
	a.Age(now)
	if a.Status == Pending {
		a.Status, a.Reason, a.EndedAt = Expired, reason, now
	}
}

// Lifetime is how long the link was given.
func (a *Attempt) Lifetime() time.Duration { return a.ExpiresAt.Sub(a.CreatedAt) }

// ListKeys names the lists of a signup.
func (r *Request) ListKeys() []string { return KeysOf(r.Lists) }

// KeysOf names the lists of these wordings.
func KeysOf(lists []Wording) []string {
	keys := make([]string, len(lists))
	for i, wording := range lists {
		keys[i] = wording.List
	}
	return keys
}

// Filter describes attempts by what is stored, so that a query can find them.
type Filter struct {
	Status   Status
	HasLists bool
}

// Evidence are the attempts that prove a consent. Retention never deletes them, and their times are never corrected.
var Evidence = Filter{Status: Consumed, HasLists: true}
