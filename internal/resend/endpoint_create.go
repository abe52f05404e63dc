package resend

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
)

// CreateEndpoint adds a webhook for EventTypes, and returns its signing secret. Not every team is offered the
// events of the suppression list, so after a refusal it tries once without them.
func (t *Turn) CreateEndpoint(ctx context.Context, url string) (string, *outbox.Failure) {
	var reply struct {
		Secret string `json:"signing_secret"`
	}
	create := func(events []string) *outbox.Failure {
		_, failure := t.do(ctx, exchange{
			method: http.MethodPost, path: []string{"webhooks"}, into: &reply,
			body: map[string]any{"endpoint": url, "events": events},
		})
		return failure
	}
	failure := create(EventTypes())
	if failure != nil && failure.Verdict == outbox.Refused {
		failure = create(slices.DeleteFunc(EventTypes(), func(event string) bool {
			return strings.HasPrefix(event, "suppression.")
		}))
	}
	return reply.Secret, failure
}
