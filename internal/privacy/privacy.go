// Package privacy shows what is on record of a person, and deletes it: on request, or when retention ends.
package privacy

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Store is the part of the database that this package uses.
type Store interface {
	store.Audit
	store.Reporter
	store.Requests
	AddressesOfUser(ctx context.Context, userID string, page store.Page) ([]*store.UserAddress, error)
	AttemptsOfAddress(ctx context.Context, a address.Address) ([]*attempt.Attempt, error)
	AttemptsOfAddresses(ctx context.Context, addresses []address.Address) ([]*attempt.Attempt, error)
	AttemptsOfUser(ctx context.Context, userID string, page store.Page) ([]*attempt.Attempt, error)
	EachIdentity(ctx context.Context, visit func(store.Identity)) error
	Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error)
	ErasuresOf(ctx context.Context, fingerprints []string) ([]*store.Erasure, error)
	Events(ctx context.Context, subscriberID uuid.UUID, kind store.EventType, page store.Page) ([]*store.Event, error)
	InvitationsOf(ctx context.Context, fingerprints []string) ([]*consent.Invitation, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	KeptSuppressions(ctx context.Context, fingerprints []string) (map[string]*consent.KeptSuppression, error)
	LatestAttemptsOfAddress(ctx context.Context, a address.Address, limit int) ([]*attempt.Attempt, error)
	LatestAttemptsOfUser(ctx context.Context, userID string, limit int) ([]*attempt.Attempt, error)
	Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition int, limit int) ([]*consent.Event, error)
	Ledgers(ctx context.Context, subscriberIDs []uuid.UUID) ([]*consent.Event, error)
	OverdueAttempts(ctx context.Context, from time.Time, until time.Time, limit int) ([]*attempt.Attempt, error)
	Prune(ctx context.Context, now time.Time, cutoff time.Time, limit int) (more bool, err error)
	SubscriberByAddress(ctx context.Context, a address.Address) (*consent.Subscriber, error)
	SubscriberByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error)
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	PrunableAttempts(ctx context.Context, from time.Time, until time.Time, limit int) ([]*attempt.Attempt, error)
	UserAddress(ctx context.Context, id uuid.UUID) (*store.UserAddress, error)
	UsersOfAddresses(ctx context.Context, keys []string) ([]*store.UserAddress, error)
}
