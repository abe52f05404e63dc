package resend

import (
	"context"
	"net/http"

	"github.com/assent-mail/assent/internal/outbox"
)

// MaxTopicName is in characters.
const MaxTopicName = 50

// Segment is a group of contacts that a broadcast can be sent to.
type Segment struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (s Segment) cursor() string { return s.ID }

// NamedSegments reads all of the team's segments.
func (t *Turn) NamedSegments(ctx context.Context) ([]Segment, *outbox.Failure) {
	segments, _, failure := readAll[Segment](ctx, t, exchange{path: []string{"segments"}})
	return segments, failure
}

// CreateTopic makes a topic that reaches only those who are opted in, and that nobody else can see and join.
// Resend takes no idempotency key here, so a repeat makes another.
func (t *Turn) CreateTopic(ctx context.Context, name string) (id string, failure *outbox.Failure) {
	return t.create(ctx, "topics",
		map[string]string{"name": name, "default_subscription": string(optOut), "visibility": "private"})
}

// CreateSegment makes an empty segment. A repeat makes another.
func (t *Turn) CreateSegment(ctx context.Context, name string) (id string, failure *outbox.Failure) {
	return t.create(ctx, "segments", map[string]string{"name": name})
}

func (t *Turn) create(ctx context.Context, collection string, body any) (string, *outbox.Failure) {
	var created struct{ ID string }
	_, failure := t.do(ctx, exchange{method: http.MethodPost, path: []string{collection}, body: body, into: &created})
	if failure == nil && created.ID == "" {
		failure = notResends()
	}
	return created.ID, failure
}

// DeleteTopic succeeds if the topic is gone, or was never there.
func (t *Turn) DeleteTopic(ctx context.Context, id string) *outbox.Failure {
	return t.remove(ctx, "topics", id)
}

// DeleteSegment succeeds if the segment is gone, or was never there. Its contacts stay.
func (t *Turn) DeleteSegment(ctx context.Context, id string) *outbox.Failure {
	return t.remove(ctx, "segments", id)
}

func (t *Turn) remove(ctx context.Context, collection, id string) *outbox.Failure {
	_, failure := t.do(ctx, exchange{method: http.MethodDelete, path: []string{collection, id}, alreadySo: isNotFound})
	return failure
}
