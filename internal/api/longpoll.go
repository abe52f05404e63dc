package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/assent-mail/assent/internal/httplimit"
)

// longPoll sets up a route that waits. Once its key has been checked, such a request frees its admission slot.
func (a *api) longPoll(operation *huma.Operation) {
	operation.Middlewares = append(operation.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		_, w := humago.Unwrap(ctx)
		_, key, _ := strings.Cut(ctx.Header("Authorization"), " ")
		key = strings.TrimSpace(key)
		if problem := a.longPolls.Enter(key); problem != nil {
			problem.Write(w)
			return
		}
		defer a.longPolls.Leave(key)
		if admitted, ok := w.(httplimit.Admitted); ok {
			admitted.LeaveAdmission()
		}
		next(ctx)
	})
}
