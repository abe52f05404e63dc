package store

import (
	"context"

	"github.com/google/uuid"
)

// Reporter reads the records that only an access report needs whole.
type Reporter interface {
	// SubscriberRecords has those that Erase.Subscribers deletes beside the subscriber and its subscriptions.
	SubscriberRecords(ctx context.Context, subscriberID uuid.UUID) (*SubscriberRecords, error)
	// CapturedIDs are those of a recipient's captured mail, oldest first.
	CapturedIDs(ctx context.Context, recipient string) ([]uuid.UUID, error)
}

// SubscriberRecords are what hangs on one subscriber.
type SubscriberRecords struct {
	Events     []*Event
	SyncStates []*SyncState
	Jobs       []*Job
}
