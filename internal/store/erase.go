package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

// Eraser is what an erasure needs beside a transaction.
type Eraser interface {
	// Erasures are those with the fingerprint or the subscriber's ID, oldest first.
	Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*Erasure, error)
	// EachIdentity reads every record that names a person. One person may come many times.
	EachIdentity(ctx context.Context, visit func(Identity)) error
	// Scrub makes sure that what has been deleted is gone from the
	// database's files too, where those are Assent's own.
	Scrub(ctx context.Context) error
}

// Erase names what a transaction deletes. Records that it loaded must also be taken out of its State.
type Erase struct {
	// Addresses and Users lose their attempts, and those their jobs.
	Addresses []address.Address
	Users     []string
	// Attempts go with their jobs.
	Attempts      []uuid.UUID
	Subscriptions []*consent.Subscription
	Marks         []string
	// Subscribers go with their subscriptions, events and sync jobs. Their ledgers stay, tied to nobody.
	Subscribers []uuid.UUID
	// Ledgers are those of subscribers who are gone.
	Ledgers []uuid.UUID
	// Recipients lose their captured mail. Mails are captured ones, by ID.
	Recipients []string
	Mails      []uuid.UUID
	Erasures   []uuid.UUID
}

// Erasure is what stays of an address that was erased.
type Erasure struct {
	ID          uuid.UUID
	Fingerprint string
	ErasedAt    time.Time
	// SubscriberID and the sealed Proof are set only where the proof was kept.
	SubscriberID uuid.UUID
	Proof        []byte
}

// Identity is who a record is about.
type Identity struct {
	AddressKey string
	// UserID is set in a verification.
	UserID    string
	CreatedAt time.Time
}
