package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
)

// SubscriberFilter picks subscribers. A field that is zero picks everyone.
type SubscriberFilter struct {
	// Text is a part of the address or of the first name, in any case.
	Text       string
	Suppressed *bool

	// A subscriber needs one subscription that passes all of these.
	List          string
	Status        consent.Status
	Source        string
	PolicyVersion string
	// Since and Before bound Subscription.StatusAt. A subscription without that date passes neither.
	Since, Before time.Time

	// NewestFirst reverses the order of IDs.
	NewestFirst bool
}

// NeedsSubscription reports whether the filter says anything about subscriptions.
func (f SubscriberFilter) NeedsSubscription() bool {
	return f != SubscriberFilter{Text: f.Text, Suppressed: f.Suppressed, NewestFirst: f.NewestFirst}
}

// ListedSubscription is a subscription's place in the order of LatestSubscriptions.
type ListedSubscription struct {
	// StatusAt is Undated if it is not known.
	StatusAt     time.Time
	SubscriberID uuid.UUID
	List         string
}

// Undated is stored in place of an unknown Subscription.StatusAt, so that it sorts before all others.
var Undated = time.Unix(0, 0).UTC()

// Searcher lists subscriptions for the operator.
type Searcher interface {
	// LatestSubscriptions returns those that changed their status last, and leaves out test runs. A page starts after
	// the last entry of the page before, or after the zero value. It reads one subscriber for each subscription that
	// it looks at, so use Reader.Subscribers to search for a text or for the suppressed.
	LatestSubscriptions(
		ctx context.Context, filter SubscriberFilter, after ListedSubscription, limit int,
	) ([]ListedSubscription, error)
}
