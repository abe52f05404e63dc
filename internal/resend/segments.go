package resend

import (
	"context"
	"net/http"
	"regexp"

	"github.com/assent-mail/assent/internal/outbox"
)

type segmentJSON struct {
	ID string `json:"id"`
}

func (s segmentJSON) cursor() string { return s.ID }

// Resend does not document how it answers a change of membership that changes
// nothing, so the likely refusals count as a 2xx does.
var (
	alreadyMember = regexp.MustCompile(`(?i)\b(already (a member|in|added|exists|belongs|part of|assigned|associated)|duplicate)\b`)
	notMember     = regexp.MustCompile(`(?i)^(the )?contact\b[^/]*\bnot (a member|in|found in|exist in|part of|belong|assigned|associated)\b`)
)

// AddToSegment succeeds if the contact is a member now. It leaves Unsubscribed alone.
func (t *Turn) AddToSegment(ctx context.Context, ref, segment string) (found bool, failure *outbox.Failure) {
	return t.do(ctx, exchange{
		method: http.MethodPost, path: []string{"contacts", ref, "segments", segment}, aboutContact: true,
		alreadySo: func(e apiError) bool { return e.Status == http.StatusConflict || alreadyMember.MatchString(e.Message) },
	})
}

// RemoveFromSegment succeeds if the contact is not a member now, or does not exist.
func (t *Turn) RemoveFromSegment(ctx context.Context, ref, segment string) *outbox.Failure {
	_, failure := t.do(ctx, exchange{
		method: http.MethodDelete, path: []string{"contacts", ref, "segments", segment}, aboutContact: true,
		alreadySo: func(e apiError) bool { return notMember.MatchString(e.Message) },
	})
	return failure
}

// Segments reads the IDs of all of the team's segments.
func (t *Turn) Segments(ctx context.Context) ([]string, *outbox.Failure) {
	return t.segmentIDs(ctx, exchange{path: []string{"segments"}})
}

// ContactSegments reads the IDs of those that a contact is in. A missing contact is in none.
func (t *Turn) ContactSegments(ctx context.Context, ref string) ([]string, *outbox.Failure) {
	return t.segmentIDs(ctx, exchange{path: []string{"contacts", ref, "segments"}, aboutContact: true})
}

func (t *Turn) segmentIDs(ctx context.Context, list exchange) ([]string, *outbox.Failure) {
	items, _, failure := readAll[segmentJSON](ctx, t, list)
	var ids []string
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids, failure
}
