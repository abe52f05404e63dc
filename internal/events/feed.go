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

// Event is a change with the current state of its subject, which is an attempt, a subscriber or a refused request.
// All are nil once the subject has been erased or pruned.
type Event struct {
	*store.Change
	Attempt    *attempt.Attempt
	Subscriber *consent.Subscriber
	Refused    *store.Request
}

// Span returns the range of positions: reading after first gives all stored events, and after last only new ones.
func (f *Feed) Span(ctx context.Context) (first, last int, err error) {
	return f.Store.FeedSpan(ctx)
}

// Events reads the feed. It returns ErrFeedGone if reading on from that position could miss an event.
// A page of large subjects ends before the limit, so use more to learn whether events follow.
func (f *Feed) Events(ctx context.Context, after, limit int) (events []Event, more bool, err error) {
	changes, err := f.changesAfter(ctx, after, limit+1)
	if err != nil {
		return nil, false, err
	}
	return lists.FillPage(limit, f.Lists.RecordsPerRead(), Event.entries, func(n int) ([]Event, error) {
		next := changes[:min(n, len(changes))]
		changes = changes[len(next):]
		return f.withSubjects(ctx, next)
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

func (f *Feed) changesAfter(ctx context.Context, after, limit int) ([]*store.Change, error) {
	changes, err := f.Store.Changes(ctx, after, limit+1)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 && changes[0].Seq == after {
		return changes[1:], nil
	}
	// The position may be a number that was skipped. We read the span after the changes, so that
	// pruning between the two reads cannot go unnoticed.
	first, _, err := f.Store.FeedSpan(ctx)
	if err == nil && (len(changes) == 0 || after < first) {
		err = ErrFeedGone
	}
	return changes[:min(len(changes), limit)], err
}

func (f *Feed) withSubjects(ctx context.Context, changes []*store.Change) (events []Event, err error) {
	var attemptIDs, subscriberIDs, requestIDs []uuid.UUID
	for _, change := range changes {
		switch {
		case change.Type == store.VerificationRefused:
			requestIDs = append(requestIDs, change.SubjectID)
		case strings.HasPrefix(string(change.Type), "verification."):
			attemptIDs = append(attemptIDs, change.SubjectID)
		default:
			subscriberIDs = append(subscriberIDs, change.SubjectID)
		}
	}
	var attempts map[uuid.UUID]*attempt.Attempt
	var found []*consent.Subscriber
	if len(attemptIDs) > 0 {
		attempts, err = f.Attempts.ByIDs(ctx, attemptIDs)
	}
	if len(subscriberIDs) > 0 && err == nil {
		found, err = f.Store.SubscribersByID(ctx, subscriberIDs)
	}
	var requests []*store.Request
	if len(requestIDs) > 0 && err == nil {
		requests, err = f.Store.RequestsByID(ctx, requestIDs)
	}
	refused := make(map[uuid.UUID]*store.Request, len(requests))
	for _, request := range requests {
		refused[request.ID] = request
	}
	subscribers := make(map[uuid.UUID]*consent.Subscriber, len(found))
	for _, subscriber := range found {
		subscribers[subscriber.ID] = subscriber
	}
	for _, a := range attempts {
		f.Attempts.Refresh(a)
	}
	for _, change := range changes {
		events = append(events, Event{change, attempts[change.SubjectID], subscribers[change.SubjectID], refused[change.SubjectID]})
	}
	return events, err
}

// ErrFeedGone means that a reader who went on from that position could miss events.
var ErrFeedGone = errors.New("the feed does not go on from there: " +
	"it has been pruned or restored since, or has not got that far. " +
	"Read the current state, and then the feed without after")
