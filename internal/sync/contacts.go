// Package sync decides what a provider has yet to be told of each subscriber, and stores how far that has got.
package sync

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// Store is the part of the database that this package uses.
type Store interface {
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error)
	Job(ctx context.Context, id uuid.UUID) (*store.Job, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	Requeue(ctx context.Context, kind store.JobKind, now time.Time) error
	SyncStates(ctx context.Context, provider string, ids []uuid.UUID) (map[uuid.UUID]string, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
}

// Contacts queues and settles the jobs that keep the provider's contacts in step with the ledger.
type Contacts struct {
	Store   Store
	Keys    *secret.Keys
	Commits *txn.Runner
	Observe func(funnel.Count)
	// Targets are the lists that are kept in step.
	Targets contact.Targets
}
