// Package api is the private JSON API, for the operator's own servers.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/api/openapi"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail/inbox"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/sync"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
	"github.com/assent-mail/assent/internal/transfer"
)

// Options are what the API needs.
type Options struct {
	APIKeys       *admin.APIKeys
	Audit         *admin.AuditLog
	Providers     sync.Providers
	Eraser        *privacy.Eraser
	Exporter      *transfer.Exporter
	Feed          *events.Feed
	Importer      *transfer.Importer
	Invitations   *invite.Invitations
	ListEditor    *lists.Editor
	Lists         *lists.Catalog
	Proofs        *privacy.Proofs
	Reports       *privacy.Reports
	ResendLists   *resendsync.ListEditor
	Signups       *optin.Signups
	Subscribers   *optin.Subscribers
	TestRuns      *sandbox.Runs
	Verifications *optin.Verifications
	Webhooks      *events.Webhooks

	// Inbox has the mail of test runs, and all mail if Capturing.
	Inbox     *inbox.Inbox
	Capturing bool
	Languages *locale.Catalog
	Metrics   http.Handler
	Origin    string
	Version   string
	Log       *slog.Logger
}

type api struct {
	Options
	huma      huma.API
	longPolls httplimit.LongPolls
}

// Register adds the API's routes.
func Register(mux *http.ServeMux, options Options) {
	newAPI(mux, options)
	serveDescription(mux, options)
}

func newAPI(mux *http.ServeMux, options Options) *api {
	config := huma.DefaultConfig("Assent", options.Version)
	// The docs page would load a CDN, and the hook would put the Host header into answers.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.Schemas = openapi.NewRegistry()
	// A misspelt filter would otherwise list readers who have left.
	config.RejectUnknownQueryParameters = true
	config.Servers = []*huma.Server{{URL: options.Origin}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{securityScheme: {
		Type: "http", Scheme: "bearer", Description: "An API key. Each operation names the scopes that may call it.",
	}}

	a := &api{Options: options, huma: humago.New(mux, config)}
	a.huma.UseMiddleware(a.authorise, refuseBrokenQuery)
	a.registerVerifications()
	a.registerSubscribers()
	a.registerLists()
	a.registerInvitations()
	a.registerPrivacy()
	a.registerReports()
	a.registerAudit()
	a.registerEvents()
	a.registerTransfer()
	a.registerTestRuns()
	a.registerMetrics()
	if a.Capturing {
		a.registerInbox()
	} else {
		mux.HandleFunc("POST /v1/inbox/wait", explainNoInbox)
	}
	return a
}

// refuseBrokenQuery keeps a filter that cannot be read from being taken as no filter.
func refuseBrokenQuery(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	if _, err := url.ParseQuery(r.URL.RawQuery); err != nil {
		httperror.New(http.StatusUnprocessableEntity, "invalid_query", "The query is not properly percent-encoded.").Write(w)
		return
	}
	next(ctx)
}

// route registers a handler, given as "METHOD /path", and translates its errors.
// Its calls are audited, unless an option such as notAudited says otherwise.
func route[In, Out any](
	a *api, scope access.Scope, pattern string, status int, id, summary string,
	handle func(context.Context, *In) (*Out, error), adjust ...func(*huma.Operation),
) {
	method, path, _ := strings.Cut(pattern, " ")
	operation := huma.Operation{
		Method: method, Path: path, DefaultStatus: status, OperationID: id, Summary: summary,
		MaxBodyBytes: httplimit.MaxBody, BodyReadTimeout: -1,
		Security: []map[string][]string{{securityScheme: {string(scope)}}},
	}
	for _, change := range adjust {
		change(&operation)
	}
	huma.Register(a.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err == nil {
			err = a.finishAudit(ctx, &operation)
		}
		if err != nil {
			return nil, httperror.Of(ctx, a.Log, nameMissingRecord(path, err))
		}
		return out, nil
	})
}

// reply is an answer with a body and no headers of its own.
type reply[T any] struct{ Body T }
