package events

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// Feed reads the changes, in the order of their commits.
type Feed struct {
	Store    Store
	Lists    *lists.Catalog
	Attempts *optin.Attempts
}

// Event is a change, with its subject as that is now. Both are nil once it has been erased or pruned.
type Event struct {
	*store.Change
	Attempt    *attempt.Attempt
	Subscriber *consent.Subscriber
}

// Span is the numbers that the feed can be read after: first for all that is kept, and last for only what is to come.
func (s *Feed) Span(ctx context.Context) (first, last int, err error) {
	return s.Store.FeedSpan(ctx)
}

// Events reads the feed. It is ErrFeedGone where a reader that went on from there could have missed something.
// A page of large subjects ends early, so only more tells whether events follow.
func (s *Feed) Events(ctx context.Context, after, limit int) (events []Event, more bool, err error) {
	changes, err := s.changesAfter(ctx, after, limit+1)
	if err != nil {
		return nil, false, err
	}
	return lists.FillPage(limit, s.Lists.RecordsPerRead(), Event.entries, func(n int) ([]Event, error) {
		next := changes[:min(n, len(changes))]
		changes = changes[len(next):]
		return s.withSubjects(ctx, next)
	})
}

func (e Event) entries() int {
	switch {
	case e.Subscriber != nil:
		return len(e.Subscriber.Subscriptions)
	case e.Attempt != nil:
		return len(e.Attempt.Lists)
	}
	return 0
}

func (s *Feed) changesAfter(ctx context.Context, after, limit int) ([]*store.Change, error) {
	changes, err := s.Store.Changes(ctx, after, limit+1)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 && changes[0].Seq == after {
		return changes[1:], nil
	}
	// It may be a number that was skipped. Pruning only moves on, so the span is read second.
	first, _, err := s.Store.FeedSpan(ctx)
	if err == nil && (len(changes) == 0 || after < first) {
		err = ErrFeedGone
	}
	return changes[:min(len(changes), limit)], err
}

func (s *Feed) withSubjects(ctx context.Context, changes []*store.Change) (events []Event, err error) {
	var attemptIDs, subscriberIDs []uuid.UUID
	for _, change := range changes {
		if strings.HasPrefix(string(change.Type), "verification.") {
			attemptIDs = append(attemptIDs, change.SubjectID)
		} else {
			subscriberIDs = append(subscriberIDs, change.SubjectID)
		}
	}
	var attempts map[uuid.UUID]*attempt.Attempt
	var found []*consent.Subscriber
	if len(attemptIDs) > 0 {
		attempts, err = s.Attempts.ByIDs(ctx, attemptIDs)
	}
	if len(subscriberIDs) > 0 && err == nil {
		found, err = s.Store.SubscribersByID(ctx, subscriberIDs)
	}
	subscribers := make(map[uuid.UUID]*consent.Subscriber, len(found))
	for _, subscriber := range found {
		subscribers[subscriber.ID] = subscriber
	}
	for _, a := range attempts {
		s.Attempts.Refresh(a)
	}
	for _, change := range changes {
		events = append(events, Event{change, attempts[change.SubjectID], subscribers[change.SubjectID]})
	}
	return events, err
}

// ErrFeedGone means that a reader who went on from that position could miss events.
var ErrFeedGone = errors.New("the feed does not go on from there: it has been pruned or restored since, or has not got that far. Read the current state, and then the feed without after")
