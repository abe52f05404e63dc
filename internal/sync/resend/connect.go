package resend

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

// Connect gives a list the topic and the segment that it lacks, and returns its settings with their IDs.
// The caller saves them. After an error they have whichever ID was found before it.
//
// It takes a topic or segment that has the list's name and that none of the other lists uses, so a repeat after
// a lost answer or a failed save creates nothing twice.
func Connect(
	ctx context.Context, client *resend.Client, list lists.Settings, others []*lists.List,
) (lists.Settings, error) {
	failure := once(ctx, client, resend.ForOptIn, func(turn *resend.Turn) (failure *outbox.Failure) {
		if list.ResendTopicID == "" {
			list.ResendTopicID, failure = topicFor(ctx, turn, topicName(list.Name), others)
		}
		if failure == nil && list.ResendSegmentID == "" {
			list.ResendSegmentID, failure = segmentFor(ctx, turn, list.Name, others)
		}
		return failure
	})
	if failure != nil {
		return list, errors.New(failure.Reason)
	}
	return list, nil
}

func topicFor(ctx context.Context, turn *resend.Turn, name string, others []*lists.List) (string, *outbox.Failure) {
	topics, failure := turn.Topics(ctx)
	if failure != nil {
		return "", failure
	}
	for _, topic := range topics {
		taken := slices.ContainsFunc(others, func(other *lists.List) bool { return other.ResendTopicID == topic.ID })
		// Anyone can join a public topic on Resend's own page, without confirming.
		if topic.Name == name && !topic.OptInByDefault && !topic.Public && !taken {
			return topic.ID, nil
		}
	}
	return turn.CreateTopic(ctx, name)
}

func segmentFor(ctx context.Context, turn *resend.Turn, name string, others []*lists.List) (string, *outbox.Failure) {
	segments, failure := turn.NamedSegments(ctx)
	if failure != nil {
		return "", failure
	}
	for _, segment := range segments {
		taken := slices.ContainsFunc(others, func(other *lists.List) bool { return other.ResendSegmentID == segment.ID })
		if segment.Name == name && !taken {
			return segment.ID, nil
		}
	}
	return turn.CreateSegment(ctx, name)
}

// topicName cuts a name to Resend's limit. An emoji counts as two characters, as it may there.
func topicName(name string) string {
	length := 0
	for i, r := range name {
		length += utf16.RuneLen(r)
		if length > resend.MaxTopicName {
			return strings.TrimSpace(name[:i])
		}
	}
	return name
}
