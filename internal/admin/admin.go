// Package admin holds what the operator works with: the outbox, API keys, sign-ins, statistics and repairs.
package admin

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Store is the part of the database that this package uses.
type Store interface {
	AddKey(ctx context.Context, key *access.Key) (added bool, err error)
	AllKeys(ctx context.Context) ([]*access.Key, error)
	Job(ctx context.Context, id uuid.UUID) (*store.Job, error)
	JobCounts(ctx context.Context) ([]store.JobCount, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	LiveKeys(ctx context.Context, digests [][]byte) ([]*access.Key, error)
	EntriesUnder(ctx context.Context, prefix string) ([]*store.Entry, error)
	MakeJobsDue(ctx context.Context, now time.Time) error
	Redate(ctx context.Context, limits store.Redating) error
	RevokeKey(ctx context.Context, id uuid.UUID, now time.Time) error
	Stats(ctx context.Context, since time.Time) ([]*store.Stat, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	UsersOfAddresses(ctx context.Context, keys []string) ([]*store.UserAddress, error)
	SubscribersDatedAfter(ctx context.Context, latest time.Time) ([]uuid.UUID, error)
}
