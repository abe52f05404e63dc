// Package delivery takes mail from an outbox job to a sender, and stores the outcome.
package delivery

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Store is the part of the database that this package uses.
type Store interface {
	Attempts(ctx context.Context, ids []uuid.UUID, tokenDigests [][]byte) ([]*attempt.Attempt, error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	SubscriberByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
}

// Jobs decides which of the claimed mail jobs are sent, and stores their outcomes.
type Jobs struct {
	Store       Store
	Keys        *secret.Keys
	Commits     *txn.Runner
	Lists       *lists.Catalog
	Attempts    *optin.Attempts
	Subscribers *optin.Subscribers
	Blocked     address.Blocklist
	Log         *slog.Logger

	taker atomic.Pointer[mailTaker]
}
