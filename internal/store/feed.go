package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Feed reads the changes that transactions have appended. They are numbered in
// the order of their commits, so none ever appears behind one that has been read.
// Numbers may be skipped. The feed is never empty: its first row only marks where it starts.
type Feed interface {
	// Changes are those numbered from on.
	Changes(ctx context.Context, from, limit int) ([]*Change, error)
	FeedSpan(ctx context.Context) (first, last int, err error)
}

// Change is an entry of the feed. It holds IDs only, so an erasure need not touch it.
type Change struct {
	// Seq is given by the store.
	Seq  int        `json:"seq"`
	ID   uuid.UUID  `json:"id"`
	Type ChangeType `json:"type"`
	// SubjectID is a verification's attempt, a refused SQL request, or else a subscriber.
	SubjectID  uuid.UUID `json:"subject_id"`
	List       string    `json:"list"`
	OccurredAt time.Time `json:"occurred_at"`
}

// ChangeType is what changed.
type ChangeType string

// The types of change.
const (
	SubscriptionRequested    ChangeType = "subscription.requested"
	SubscriptionConfirmed    ChangeType = "subscription.confirmed"
	SubscriptionImported     ChangeType = "subscription.imported"
	SubscriptionUnsubscribed ChangeType = "subscription.unsubscribed"
	SubscriberSuppressed     ChangeType = "subscriber.suppressed"
	SubscriberUnsuppressed   ChangeType = "subscriber.unsuppressed"
	SubscriberErased         ChangeType = "subscriber.erased"
	VerificationCreated      ChangeType = "verification.created"
	VerificationDelivery     ChangeType = "verification.delivery_changed"
	VerificationConsumed     ChangeType = "verification.consumed"
	VerificationExpired      ChangeType = "verification.expired"
	VerificationRefused      ChangeType = "verification.refused"
)

// ChangeTypes are all of them.
var ChangeTypes = []ChangeType{
	SubscriptionRequested, SubscriptionConfirmed, SubscriptionImported, SubscriptionUnsubscribed,
	SubscriberSuppressed, SubscriberUnsuppressed, SubscriberErased,
	VerificationCreated, VerificationDelivery, VerificationConsumed, VerificationExpired, VerificationRefused,
}
