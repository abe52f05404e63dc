package resend

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/assent-mail/assent/internal/outbox"
)

// Request is a send whose bytes are fixed. If its outcome is unknown, only the very same
// Request is safe to try again, and only for 24 hours.
type Request struct {
	// Key is the idempotency key, of 1 to 256 characters.
	Key string
	// Body comes from Encode.
	Body []byte
	// Count is how many messages Body holds. It picks the endpoint.
	Count int
}

// Send makes exactly one HTTP try, once it has a slot at ForMail. A batch is
// taken or refused whole, and a refusal does not say which mail caused it.
//
// A nil failure means that Resend took every mail. The IDs are Resend's, in the
// order of the messages; they are nil if its reply did not give one for each.
func (c *Client) Send(ctx context.Context, request Request) (ids []string, failure *outbox.Failure) {
	if request.Key == "" || request.Count < 1 || request.Count > MaxBatch {
		return nil, &outbox.Failure{
			Verdict: outbox.Broken, Reason: "a request to Resend needs an idempotency key and 1 to 100 mails",
		}
	}
	path, header := "/emails", http.Header{"Idempotency-Key": {request.Key}}
	if request.Count > 1 {
		path = "/emails/batch"
		// A permissive batch can hand out an ID for a mail that it then fails.
		header.Set("X-Batch-Validation", "strict")
	}
	turn := Turn{client: c, priority: ForMail}
	reply, failure := turn.try(ctx, http.MethodPost, path, header, request.Body)
	if failure != nil {
		return nil, failure
	}
	if !reply.ok() {
		return nil, c.refused(reply, classify(reply.apiError()))
	}

	var accepted struct{ ID, Data json.RawMessage }
	if json.Unmarshal(reply.body, &accepted) != nil || (accepted.ID == nil && accepted.Data == nil) {
		return nil, notResends()
	}
	return readIDs(reply.body, request.Count), nil
}

func readIDs(reply []byte, count int) []string {
	type item struct{ ID string }
	var accepted struct {
		item
		Data []item
	}
	if json.Unmarshal(reply, &accepted) != nil {
		return nil
	}
	items := accepted.Data
	if count == 1 {
		items = []item{accepted.item}
	}
	if len(items) != count {
		return nil
	}
	ids := make([]string, count)
	for i, item := range items {
		if item.ID == "" {
			return nil
		}
		ids[i] = item.ID
	}
	return ids
}
