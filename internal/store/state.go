package store

import (
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
)

// Scope names what a transaction touches. Entries may repeat.
type Scope struct {
	// Locks are held to the end of the transaction, and taken before anything is loaded.
	Locks []string

	// Subscribers are address keys. Each comes with its subscriptions and their open signups.
	Subscribers []string
	// SyncJobsOf are address keys. Each comes with its sync states, and the job that has the subscriber's ID.
	SyncJobsOf []string
	// Seen are the IDs of things that count once.
	Seen []string
	// Entries are names. Each needs a lock too.
	Entries []string
	// Fingerprints are looked for among the erasures, and among the kept suppressions.
	Fingerprints []string
	// Suppressions are fingerprints that are looked for only among the kept suppressions.
	Suppressions []string
	// PendingTo are addresses. Each comes with its pending attempts of both flows.
	PendingTo []address.Address
	// Users come with their pending attempts, and those under any of IdempotencyKeys.
	Users           []string
	IdempotencyKeys []string
	// Mailboxes come with their tallies of the time after TalliedSince.
	Mailboxes    []string
	TalliedSince time.Time
	Attempts     []uuid.UUID
	// Jobs cannot be claimed by anyone while the transaction runs.
	Jobs []uuid.UUID
	// Requests are SQL requests. Each needs its user's lock too.
	Requests []uuid.UUID
}

// Add widens the scope to cover another.
func (s *Scope) Add(other *Scope) {
	s.Locks = append(s.Locks, other.Locks...)
	s.Subscribers = append(s.Subscribers, other.Subscribers...)
	s.SyncJobsOf = append(s.SyncJobsOf, other.SyncJobsOf...)
	s.Seen = append(s.Seen, other.Seen...)
	s.Entries = append(s.Entries, other.Entries...)
	s.Fingerprints = append(s.Fingerprints, other.Fingerprints...)
	s.Suppressions = append(s.Suppressions, other.Suppressions...)
	s.PendingTo = append(s.PendingTo, other.PendingTo...)
	s.Users = append(s.Users, other.Users...)
	s.IdempotencyKeys = append(s.IdempotencyKeys, other.IdempotencyKeys...)
	s.Mailboxes = append(s.Mailboxes, other.Mailboxes...)
	s.Attempts = append(s.Attempts, other.Attempts...)
	s.Requests = append(s.Requests, other.Requests...)
	s.Jobs = append(s.Jobs, other.Jobs...)
}

// State is what a transaction loaded. Records that are changed in it are
// updated, and those that are added to it are inserted.
type State struct {
	// Now was read after the locks were held.
	Now time.Time
	// Subscribers are by address key.
	Subscribers map[string]*consent.Subscriber
	Attempts    map[uuid.UUID]*attempt.Attempt
	// Tallies are counted from the attempts, and never written.
	Tallies    map[MailboxFlow]*attempt.Tally
	Jobs       map[uuid.UUID]*Job
	Requests   map[uuid.UUID]*Request
	SyncStates map[SyncKey]*SyncState
	Seen       map[string]*Seen
	Entries    map[string]*Entry
	// Erased has those of the fingerprints that an erasure left. It is never written.
	Erased map[string]bool
	// Suppressions are the kept ones, by fingerprint.
	Suppressions map[string]*consent.KeptSuppression

	Ledger   []consent.Event
	Events   []Event
	Erasures []Erasure
	Feed     []Change
	// AuditLines that are stored already stay as they are.
	AuditLines []audit.Line
	// UserAddresses that are stored already get the later verification.
	UserAddresses []UserAddress
	Invitations   InvitationChanges
	// Stats are added to those that are stored. No two may be for the same day, step, list and source.
	Stats []Stat

	// Deletions come before all other writes.
	// Finished jobs are deleted, and their payloads with them. They need not have been loaded.
	Finished []uuid.UUID
	Erase    Erase
}

// SyncKey names a subscriber at a provider.
type SyncKey struct {
	SubscriberID uuid.UUID
	Provider     string
}

// SyncState is how far a subscriber's consent has reached a provider. Only the provider's package reads Value.
type SyncState struct {
	SyncKey
	Value string
}

// Seen is a webhook that has been taken in, or a challenge that has been solved.
type Seen struct {
	ID        string
	KeptUntil time.Time
}

// MailboxFlow is what the daily cap counts by.
type MailboxFlow struct {
	Mailbox string
	Flow    attempt.Flow
}

// Event is something that happened to an address and is not in the ledger, told by IDs only.
type Event struct {
	ID   uuid.UUID
	Type EventType
	// SubscriberID is zero when the address is not known.
	SubscriberID uuid.UUID
	Detail       string
	OccurredAt   time.Time
}

// EventType is what happened.
type EventType string

// The types of event.
const (
	// SignupSkipped has a consent.Skip as its detail.
	SignupSkipped EventType = "signup.skipped"
	CodeRefused   EventType = "code.refused"
	// SuppressionAdded has the cause as its detail, and SuppressionLifted the operator's reason.
	SuppressionAdded  EventType = "suppression.added"
	SuppressionLifted EventType = "suppression.lifted"
	// DataLinkRequested is a request for the mail that lets a reader get or erase their data.
	DataLinkRequested EventType = "data_link.requested"
)

// Refusals are the events that anybody can cause, so retention deletes them. The index events_refusals has the same list.
var Refusals = []EventType{SignupSkipped, CodeRefused}
