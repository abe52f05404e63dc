package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Redater finds and corrects what a clock that was fast has dated in the future.
type Redater interface {
	// SubscribersDatedAfter are those with a confirmation, an open signup or a lifted suppression after
	// that time. Subscriptions that are flagged as misdated do not count. It reads both tables whole.
	SubscribersDatedAfter(ctx context.Context, latest time.Time) ([]uuid.UUID, error)
	// Redate moves such attempts, reminders and jobs back to now. An attempt keeps the length of its life,
	// and one that is the evidence of a consent is left as it is. It also forgets when a kept suppression was lifted.
	Redate(ctx context.Context, limits Redating) error
	// MakeJobsDue ends the wait of every job that is ready and not leased.
	MakeJobsDue(ctx context.Context, now time.Time) error
}

// Redating says which times cannot be right.
type Redating struct {
	Now time.Time
	// Nothing was made after LatestMade.
	LatestMade time.Time
	// No job is due after LatestDue, except that those whose kind starts with SlowKind may be until LatestSlowDue.
	LatestDue, LatestSlowDue time.Time
	SlowKind                 JobKind
	// No reminder is due after LatestReminder.
	LatestReminder time.Time
	// LeaseEnd is given to a leased job in place of Now, since its worker may still be running it.
	LeaseEnd time.Time
	// Check is called before rows are changed. Its error ends the work.
	Check func() error
}
