// Package events reports changes to applications, through a feed that they read and through webhooks.
package events

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Store is the part of the database that this package uses.
type Store interface {
	Changes(ctx context.Context, from int, limit int) ([]*store.Change, error)
	FeedSpan(ctx context.Context) (first int, last int, err error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	EntriesUnder(ctx context.Context, prefix string) ([]*store.Entry, error)
	RequestsByID(ctx context.Context, ids []uuid.UUID) ([]*store.Request, error)
	SubscribersByID(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error)
}
