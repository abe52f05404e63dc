package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

// Eraser is what an erasure needs beside a transaction.
type Eraser interface {
	// Erasures are those with the fingerprint or the subscriber's ID, oldest first.
	Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*Erasure, error)
	// ErasuresOf are those with one of the fingerprints, oldest first.
	ErasuresOf(ctx context.Context, fingerprints []string) ([]*Erasure, error)
	// KeptSuppressions are by fingerprint, and leave out those that they do not find.
	KeptSuppressions(ctx context.Context, fingerprints []string) (map[string]*consent.KeptSuppression, error)
	// AttemptsOfAddresses are those of both flows, in any order.
	AttemptsOfAddresses(ctx context.Context, addresses []address.Address) ([]*attempt.Attempt, error)
	// AddressesOfUser are those that the user has verified.
	AddressesOfUser(ctx context.Context, userID string, page Page) ([]*UserAddress, error)
	// UsersOfAddresses are those who have verified one of the address keys, oldest first.
	UsersOfAddresses(ctx context.Context, keys []string) ([]*UserAddress, error)
	UserAddress(ctx context.Context, id uuid.UUID) (*UserAddress, error)
	// EachIdentity reads every record that names a person. One person may come many times.
	EachIdentity(ctx context.Context, visit func(Identity)) error
	// Scrub clears erased people from the database's files too, where those are Assent's own.
	// It does nothing unless ScrubEntry is set. If it fails, the entry stays for another try.
	Scrub(ctx context.Context) error
}

// ScrubEntry is set by a transaction that erases an address or a user, to a new value each time, until Scrub has finished.
const ScrubEntry = "scrub"

// Erase names what a transaction deletes. Records that it loaded must also be taken out of its State.
type Erase struct {
	// Addresses and Users lose their attempts, with the jobs of those, and their UserAddresses.
	Addresses []address.Address
	Users     []string
	// Attempts go with their jobs.
	Attempts      []uuid.UUID
	Subscriptions []*consent.Subscription
	// Requests are SQL requests. Refused ones also go with their Users and Recipients.
	Requests []uuid.UUID
	Entries  []string
	// Subscribers go with their subscriptions, events, sync states and jobs. Their ledgers stay, tied to nobody.
	Subscribers []uuid.UUID
	// Ledgers are those of subscribers who are gone.
	Ledgers []uuid.UUID
	// Recipients are fingerprints, and lose their captured mail and their invitations. Mails are captured ones, by ID.
	Recipients []string
	Mails      []uuid.UUID
	Erasures   []uuid.UUID
	// Suppressions are kept ones, by fingerprint.
	Suppressions []string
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

// UserAddress says that a user has verified an address.
// It outlasts retention, so that erasing the user still finds the address.
type UserAddress struct {
	// ID and CreatedAt are those of the first verification.
	ID        uuid.UUID
	CreatedAt time.Time
	UserID    string
	Address   address.Address
	// VerifiedAt and Method are those of the latest.
	VerifiedAt time.Time
	Method     attempt.Method
}

// Identity is who a record is about.
type Identity struct {
	AddressKey string
	// UserID is set in a verification.
	UserID    string
	CreatedAt time.Time
}

// Keep is what an erasure leaves.
type Keep string

// What an erasure can leave.
const (
	// KeepFingerprint leaves a keyed digest of the address, so that no import brings the person back,
	// and with it a bounce or complaint, so that no signup mails them.
	KeepFingerprint Keep = "fingerprint"
	// KeepProof also leaves the proof of consent, sealed and without the address.
	KeepProof Keep = "proof"
	// KeepNothing also deletes the lines of the ledger, which otherwise stay, tied to nobody, and a suppression.
	KeepNothing Keep = "nothing"
)

// NeverErased is the time of a fingerprint that keeps somebody out of imports
// without having been erased. No contact at Resend is older, so none is deleted for it.
var NeverErased = time.Unix(0, 0).UTC()
