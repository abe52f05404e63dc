package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
)

// Exporter reads whole tables in order, a part at a time, so that a slow reader holds nothing open.
// It leaves out test runs. Visit must not wait, and what it is given is good only until it returns.
type Exporter interface {
	// ExportSubscribers visits a page of subscribers, each once for every subscription, in any order.
	// It visits those that do not pass the filter too, so that a page never takes long.
	ExportSubscribers(ctx context.Context, filter SubscriberFilter, page Page, visit func(*ExportedSubscription)) error
	// ExportLedger visits the events that come after one, by subscriber and then by position.
	// The address is empty if its subscriber was erased.
	ExportLedger(
		ctx context.Context, afterSubscriber uuid.UUID, afterPosition, limit int,
		visit func(event *consent.Event, email string),
	) error
	// EverLeftAll has those of the address keys whose ledger has a global opt-out, whether or not it is still in force.
	EverLeftAll(ctx context.Context, keys []string) (map[string]bool, error)
}

// ExportedSubscription has only the fields that an export shows.
type ExportedSubscription struct {
	// Subscriber has no Subscriptions, and Subscription is zero for one who is on no list.
	Subscriber   consent.Subscriber
	Subscription consent.Subscription
	// LeftAllAt is the date of a global opt-out that stands, if it is known.
	LeftAllAt    time.Time
	PassesFilter bool
}
