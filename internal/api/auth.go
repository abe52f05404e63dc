package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/sandbox"
)

const (
	securityScheme = "key"
	// scrapersOfRoute is the metadata of a route that answers without the database.
	scrapersOfRoute = "scrapers"
)

// openToTestRuns also opens a route to keys with the scope "test", but only for the addresses and users of test runs.
func openToTestRuns(operation *huma.Operation) {
	operation.Security = append(operation.Security, map[string][]string{securityScheme: {string(access.Test)}})
}

// authorise checks the key against the scopes in the route's description: its own, and perhaps "test" as a second.
func (a *api) authorise(ctx huma.Context, next func(huma.Context)) {
	scheme, presented, _ := strings.Cut(ctx.Header("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		presented = ""
	}
	takes := ctx.Operation().Security
	scope, authenticate := access.Scope(takes[0][securityScheme][0]), a.APIKeys.Authenticate
	if scrapers, ok := ctx.Operation().Metadata[scrapersOfRoute].(*admin.Scrapers); ok {
		authenticate = scrapers.Authenticate
	}
	key, err := authenticate(ctx.Context(), presented)
	if err == nil && key.Allows(access.Send) {
		ctx = huma.WithContext(ctx, withUnsubscribeURLs(ctx.Context()))
	}
	switch {
	case errors.Is(err, access.ErrUnauthorized):
		a.refuse(ctx, unauthorized(presented))
	case err != nil:
		a.refuse(ctx, err)
	case key.Allows(scope):
		next(beginAudit(ctx, key))
	case len(takes) > 1 && key.Allows(access.Test):
		next(beginAudit(huma.WithContext(ctx, sandbox.Confine(ctx.Context())), key))
	default:
		a.refuse(ctx, httperror.New(http.StatusForbidden, "insufficient_scope",
			"This needs a key with the scope "+string(scope)+"."))
	}
}

// unauthorized tells a missing key from a bad one. It does not tell whether a bad key once worked.
func unauthorized(presented string) *httperror.Problem {
	detail := "The API key is wrong or revoked."
	if presented == "" {
		detail = "The request has no API key. Send it as Authorization: Bearer KEY."
	}
	return httperror.New(http.StatusUnauthorized, "unauthorized", detail)
}

type unsubscribeURLsKey struct{}

// withUnsubscribeURLs records in the context that the caller may see unsubscribe URLs.
func withUnsubscribeURLs(ctx context.Context) context.Context {
	return context.WithValue(ctx, unsubscribeURLsKey{}, true)
}

// linkOrigin is where the caller's unsubscribe URLs start. It is empty unless their key has the scope "send":
// whoever holds such a URL can act as the reader.
func (a *api) linkOrigin(ctx context.Context) string {
	if ctx.Value(unsubscribeURLsKey{}) == nil {
		return ""
	}
	return a.Origin
}

func (a *api) refuse(ctx huma.Context, err error) {
	_, w := humago.Unwrap(ctx)
	problem := httperror.Of(ctx.Context(), a.Log, err)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	problem.Write(w)
}
