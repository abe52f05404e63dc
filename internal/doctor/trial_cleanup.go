package doctor

import (
	"context"
	"errors"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

// cleanUp goes by names and addresses, not by IDs, since a request that got no answer may have made something too.
func (t *trial) cleanUp(ctx context.Context) Finding {
	var problem error
	// A file cannot be called off, and makes its contacts whenever it lands.
	if t.importID != "" {
		problem = t.awaitImport(ctx)
	} else if t.importUnanswered {
		problem = errors.New("an import got no answer, and may still make two contacts")
	}
	for _, remove := range []func(context.Context, *resend.Turn) *outbox.Failure{
		t.removeContacts, t.removeTopics, t.removeSegments, t.removeSuppressions,
	} {
		err := t.call(ctx, remove)
		if err != nil { // Deleting is safe to repeat.
			err = t.call(ctx, remove)
		}
		if err != nil {
			problem = err
		}
	}
	if problem != nil {
		return CheckTrial.Warn("Something that the trial made may be left: %v", problem).
			WithFix("In Resend's dashboard, delete the contacts, topics, segment and suppressions named with %s.", t.label)
	}
	return CheckTrial.Pass("All that the trial made has been deleted.")
}

func (t *trial) removeContacts(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	if failure := turn.DeleteContact(ctx, t.address("delivered")); failure != nil {
		return failure
	}
	return turn.DeleteContact(ctx, t.importedAddress())
}

func (t *trial) removeTopics(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	topics, failure := turn.Topics(ctx)
	for _, topic := range topics {
		if failure == nil && strings.HasPrefix(topic.Name, t.label) {
			failure = turn.DeleteTopic(ctx, topic.ID)
		}
	}
	return failure
}

func (t *trial) removeSegments(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	segments, failure := turn.NamedSegments(ctx)
	for _, segment := range segments {
		if failure == nil && segment.Name == t.label {
			failure = turn.DeleteSegment(ctx, segment.ID)
		}
	}
	return failure
}

func (t *trial) removeSuppressions(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	for _, email := range []string{t.importedAddress(), t.address("bounced"), t.address("complained")} {
		// A team that is denied the list has had its warning.
		if failure := turn.RemoveSuppression(ctx, email); failure != nil && !resend.IsDenial(failure) {
			return failure
		}
	}
	return nil
}
