package resend

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// topicSamples is how many imported readers' contacts must be out of a topic for it to count as unused.
const topicSamples = 20

// topicUsage finds the topics whose opt_out can only be the default. Resend shows a private topic only
// to those who are opted in, so nobody can have left a new one that has had no member and no broadcast.
type topicUsage struct {
	*Syncer
	unused  map[string]bool
	sampled map[string]int
}

// sample reads the contact of an imported reader whom Assent has not opted in, while the topic looks unused.
func (u *topicUsage) sample(ctx context.Context, topic, contactID string) *outbox.Failure {
	if u.unused == nil {
		u.unused, u.sampled = map[string]bool{}, map[string]int{}
	}
	if _, known := u.unused[topic]; !known {
		unused, failure := u.isNewAndUnsent(ctx, topic)
		if failure != nil {
			return failure
		}
		u.unused[topic] = unused
	}
	if !u.unused[topic] || u.sampled[topic] == topicSamples {
		return nil
	}
	return once(ctx, u.client, resend.ForImport, func(turn *resend.Turn) *outbox.Failure {
		optedIn, _, failure := turn.ContactTopics(ctx, contactID)
		u.unused[topic] = failure == nil && !optedIn[topic]
		u.sampled[topic]++
		return failure
	})
}

func (u *topicUsage) isNewAndUnsent(ctx context.Context, id string) (unused bool, failure *outbox.Failure) {
	failure = once(ctx, u.client, resend.ForImport, func(turn *resend.Turn) *outbox.Failure {
		topics, failure := turn.Topics(ctx)
		i := slices.IndexFunc(topics, func(topic resend.Topic) bool { return topic.ID == id })
		if i < 0 || topics[i].Public || !contact.IsNewTopic(topics[i].CreatedAt, u.contacts.Commits.Now()) {
			return failure
		}
		sent, failure := turn.MayHaveBroadcast(ctx, topics[i])
		unused = failure == nil && !sent
		if failure != nil && resend.IsDenial(failure) {
			return nil
		}
		return failure
	})
	return unused, failure
}
