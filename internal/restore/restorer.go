// Package restore makes a database safe again after a backup has been put back: nobody who has left since is mailed.
package restore

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// Store is the part of the database that this package uses.
type Store interface {
	AllKeys(ctx context.Context) ([]*access.Key, error)
	store.Entries
	store.Requests
	Changes(ctx context.Context, from int, limit int) ([]*store.Change, error)
	FeedSpan(ctx context.Context) (first int, last int, err error)
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
	OverdueAttempts(ctx context.Context, from time.Time, until time.Time, limit int) ([]*attempt.Attempt, error)
	RestartFeed(ctx context.Context, start int, now time.Time) error
	RevokeKey(ctx context.Context, id uuid.UUID, now time.Time) error
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
	SubscribersByKey(ctx context.Context, keys []string) (map[string]*consent.Subscriber, error)
}

// Restorer takes a restore through its stages.
type Restorer struct {
	Store       Store
	Keys        *secret.Keys
	Commits     *txn.Runner
	Attempts    *optin.Attempts
	Subscribers *optin.Subscribers
	Lists       *lists.Catalog
	Providers   sync.Providers
	Invitations *invite.Invitations
	Eraser      *privacy.Eraser
	Records     *privacy.Records
	Webhooks    *events.Webhooks
	RecoveryLog *RecoveryLog
}
