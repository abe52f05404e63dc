package resend

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/outbox"
)

type broadcastJSON struct {
	ID, Status string
	SentAt     string `json:"sent_at"`
	// TopicID is in Resend's spec and not in its SDKs' lists, so an empty one proves nothing.
	TopicID string `json:"topic_id"`
}

func (b broadcastJSON) cursor() string { return b.ID }

// MayHaveBroadcast reports whether any broadcast may have gone out with the topic.
func (t *Turn) MayHaveBroadcast(ctx context.Context, topic Topic) (bool, *outbox.Failure) {
	broadcasts, _, failure := readAll[broadcastJSON](ctx, t, exchange{path: []string{"broadcasts"}})
	return slices.ContainsFunc(broadcasts, func(b broadcastJSON) bool {
		sent := parseTime(b.SentAt)
		unsent := sent.IsZero() && (b.Status == "draft" || b.Status == "scheduled")
		earlier := !sent.IsZero() && sent.Before(topic.CreatedAt)
		return !unsent && !earlier && (b.TopicID == "" || b.TopicID == topic.ID)
	}), failure
}
