package store

import (
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
)

// NewID returns a UUIDv7, so that IDs sort by the time when they were made.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// NewSubscriberID gives a test run's subscriber an ID from FirstTestID on.
func NewSubscriberID(a address.Address) uuid.UUID {
	id := NewID()
	if a.TestRun() != "" {
		id[0] = FirstTestID[0]
	}
	return id
}

// IsTestID reports whether a subscriber is a test run's.
func IsTestID(subscriberID uuid.UUID) bool { return subscriberID[0] == FirstTestID[0] }
