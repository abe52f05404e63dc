package store

import (
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
)

func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

func NewSubscriberID(a address.Address) uuid.UUID {
	id := NewID()
	if a.TestRun() != "" {
		id[0] = FirstTestID[0]
	}
	return id
}

func IsTestID(subscriberID uuid.UUID) bool { return subscriberID[0] == FirstTestID[0] }
