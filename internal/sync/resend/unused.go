package resend

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// topicSamples is how many imported readers' contacts must be out of a topic for it to pass for unused.
const topicSamples = 20

// topicJudge finds the topics whose opt_out can only be the default. Resend shows a private topic to
// none but those who are opted in, so nobody can have left a new one that nobody was given or sent.
type topicJudge struct {
	*Syncer
	unused  map[string]bool
	sampled map[string]int
}

// consider is for the contact of an imported reader whom Assent has not opted in.
func (j *topicJudge) consider(ctx context.Context, topic, contactID string) *outbox.Failure {
	if j.unused == nil {
		j.unused, j.sampled = map[string]bool{}, map[string]int{}
	}
	if _, judged := j.unused[topic]; !judged {
		unused, failure := j.isNewAndUnsent(ctx, topic)
		if failure != nil {
			return failure
		}
		j.unused[topic] = unused
	}
	if !j.unused[topic] || j.sampled[topic] == topicSamples {
		return nil
	}
	return once(ctx, j.client, resend.ForImport, func(turn *resend.Turn) *outbox.Failure {
		optedIn, _, failure := turn.ContactTopics(ctx, contactID)
		j.unused[topic] = failure == nil && !optedIn[topic]
		j.sampled[topic]++
		return failure
	})
}

func (j *topicJudge) isNewAndUnsent(ctx context.Context, id string) (unused bool, failure *outbox.Failure) {
	failure = once(ctx, j.client, resend.ForImport, func(turn *resend.Turn) *outbox.Failure {
		topics, failure := turn.Topics(ctx)
		i := slices.IndexFunc(topics, func(topic resend.Topic) bool { return topic.ID == id })
		if i < 0 || topics[i].Public || !contact.IsNewTopic(topics[i].CreatedAt, j.contacts.Commits.Now()) {
			return failure
		}
		sent, failure := turn.MayHaveBroadcast(ctx, topics[i])
		if unused = failure == nil && !sent; failure != nil && resend.IsDenial(failure) {
			return nil
		}
		return failure
	})
	return unused, failure
}
