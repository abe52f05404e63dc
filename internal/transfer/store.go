package transfer

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Store is the part of the database that this package uses.
type Store interface {
	EverLeftAll(ctx context.Context, keys []string) (map[string]bool, error)
	ExportLedger(
		ctx context.Context, afterSubscriber uuid.UUID, afterPosition int, limit int,
		visit func(event *consent.Event, email string),
	) error
	ExportSubscribers(
		ctx context.Context, filter store.SubscriberFilter, page store.Page, visit func(*store.ExportedSubscription),
	) error
}
