package resend

import (
	"context"
	"net/http"

	"github.com/assent-mail/assent/internal/outbox"
)

// KeyOnlySends reports whether the key lacks full access. It fails if Resend does not accept the key at all.
func (t *Turn) KeyOnlySends(ctx context.Context) (bool, *outbox.Failure) {
	reply, failure := t.try(ctx, http.MethodGet, "/domains?limit=1", nil, nil)
	if failure != nil {
		return false, failure
	}
	if reply.ok() {
		var domains page[Domain]
		if !(exchange{into: &domains}).read(reply) || domains.Data == nil {
			return false, notResends()
		}
		return false, nil
	}
	// With a 403, the same name means a key that is no longer active.
	e := reply.apiError()
	if e.Status == http.StatusUnauthorized && e.Name == "restricted_api_key" {
		return true, nil
	}
	if classify(e) == badKey {
		return false, t.client.refused(reply, badKey)
	}
	return false, t.client.refused(reply, classifySync(e))
}

// Allowance is how much of something the plan allows, and how much is used.
type Allowance struct {
	Used int
	// Limit is nil where there is none.
	Limit *int
}

// Usage is where the team stands against its plan.
type Usage struct {
	Emails   struct{ Daily, Monthly Allowance }
	Contacts Allowance
}

// Usage reads the plan's limits. The route is recent, and not every team may have it.
func (t *Turn) Usage(ctx context.Context) (Usage, *outbox.Failure) {
	var reply struct {
		Object string
		Usage
	}
	_, failure := t.do(ctx, exchange{method: http.MethodGet, path: []string{"usage"}, into: &reply})
	if failure == nil && reply.Object != "usage" {
		failure = notResends()
	}
	return reply.Usage, failure
}
