package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
)

// Keys keeps API keys.
type Keys interface {
	// AddKey reports false if a key that is not revoked has the name.
	AddKey(ctx context.Context, key *access.Key) (added bool, err error)
	// AllKeys are oldest first, the revoked ones too.
	AllKeys(ctx context.Context) ([]*access.Key, error)
	// LiveKeys are those with one of the digests that are not revoked.
	LiveKeys(ctx context.Context, digests [][]byte) ([]*access.Key, error)
	// RevokeKey leaves the time of an earlier revocation as it is.
	RevokeKey(ctx context.Context, id uuid.UUID, now time.Time) error
}

// Stat is how often a step was taken on one day, for one list and source.
type Stat struct {
	Day  time.Time
	Step funnel.Step
	// List and Source are Any where they do not apply.
	List, Source string
	Count        int
}

// Any is no list's key.
const Any = "*"

// Always is the Day of a total over all days.
var Always = time.Unix(0, 0).UTC()

// AdminQueries reads what the operator looks at.
type AdminQueries interface {
	// Stats are those of the days from since on, and of Always.
	Stats(ctx context.Context, since time.Time) ([]*Stat, error)
	Jobs(ctx context.Context, filter JobFilter, page Page) ([]*Job, error)
	// JobCounts reads the whole outbox.
	JobCounts(ctx context.Context) ([]JobCount, error)
}

// JobFilter picks the jobs in a state. A Kind that ends in a dash stands for all that begin with it.
type JobFilter struct {
	State JobState
	Kind  JobKind
	// NewestFirst turns the order of the page round.
	NewestFirst bool
}

// JobCount is the jobs of one kind and state.
type JobCount struct {
	Kind   JobKind
	State  JobState
	Count  int
	Oldest time.Time
}

// Pruner finds and deletes what has had its time, a little at a time.
type Pruner interface {
	// OverdueAttempts are stored as pending, with a deadline in the span, earliest first.
	OverdueAttempts(ctx context.Context, from, until time.Time, limit int) ([]*attempt.Attempt, error)
	// PrunableAttempts are the same for all attempts but those behind a consent.
	PrunableAttempts(ctx context.Context, from, until time.Time, limit int) ([]*attempt.Attempt, error)
	// Prune deletes what was seen and has run out by now, and the refusals, changes and
	// captured mail from before the cutoff. It reports whether more may be left.
	Prune(ctx context.Context, now, cutoff time.Time, limit int) (more bool, err error)
}
