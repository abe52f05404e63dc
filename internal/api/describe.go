package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/api/openapi"
	"github.com/assent-mail/assent/internal/api/reference"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/store"
)

// serveDescription adds /openapi.json and /docs. Each is made when it is first asked for, and needs no key.
func serveDescription(mux *http.ServeMux, options Options) {
	serve := func(path string, header http.Header, write func(*openapi.Document) ([]byte, error)) {
		content := sync.OnceValues(func() ([]byte, error) {
			document, err := describe(options)
			if err != nil {
				return nil, err
			}
			return write(document)
		})
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			body, err := content()
			if err != nil {
				httperror.Of(r.Context(), options.Log, err).Write(w)
				return
			}
			maps.Copy(w.Header(), header)
			w.Write(body)
		})
	}
	serve("/openapi.json", http.Header{"Content-Type": {"application/json"}},
		func(document *openapi.Document) ([]byte, error) { return json.Marshal(document.OpenAPI) })
	serve("/docs", http.Header{"Content-Type": {"text/html; charset=utf-8"},
		"Content-Security-Policy": {reference.ContentPolicy()}}, reference.Render)
}

// describe registers the handlers a second time, so that it can add to their schemas without
// changing how requests are checked. The result is the same whatever the settings, but for its origin.
func describe(options Options) (*openapi.Document, error) {
	options.Capturing = true
	a := newAPI(http.NewServeMux(), options)
	a.describePublic()
	a.describeEvents()
	return openapi.Complete(a.huma.OpenAPI())
}

func schemaOf[T any](a *api) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func asJSON(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

// subjectOf names the schema of an event's data.
func subjectOf(kind store.ChangeType) string {
	switch {
	case kind == store.VerificationRefused:
		return "RefusedRequest"
	case strings.HasPrefix(string(kind), "verification."):
		return "Verification"
	default:
		return "Subscriber"
	}
}

// describeEvents splits FeedEvent by its type, so that a generated client knows what data is. It also adds the webhook.
func (a *api) describeEvents() {
	spec := a.huma.OpenAPI()
	schemas := spec.Components.Schemas.Map()
	whole, either := schemas["FeedEvent"], &huma.Schema{}
	for _, subject := range []*huma.Schema{schemaOf[Verification](a), schemaOf[Subscriber](a), schemaOf[RefusedRequest](a)} {
		kinds := &huma.Schema{Type: huma.TypeString}
		for _, kind := range store.ChangeTypes {
			if subjectOf(kind) == openapi.Name(subject.Ref) {
				kinds.Enum = append(kinds.Enum, string(kind))
			}
		}
		variant := *whole
		variant.Properties = maps.Clone(whole.Properties)
		variant.Properties["type"] = kinds
		variant.Properties["data"] = &huma.Schema{
			Description: whole.Properties["data"].Description, OneOf: []*huma.Schema{subject, schemaOf[Gone](a)},
		}
		schemas[openapi.Name(subject.Ref)+"Event"] = &variant
		either.OneOf = append(either.OneOf, &huma.Schema{Ref: subject.Ref + "Event"})
	}
	schemas["FeedEvent"] = either

	spec.Webhooks = map[string]*huma.PathItem{"event": {Post: &huma.Operation{
		Method: http.MethodPost, OperationID: "receive-event", Summary: "Receive an event", Security: noKey,
		Parameters: []*huma.Param{
			required("header", "webhook-id", "The event's id, the same on every try."),
			required("header", "webhook-timestamp", "When this try was signed, in Unix seconds."),
			required("header", "webhook-signature",
				"`v1,` and the base64 HMAC-SHA256 of `id.timestamp.body` under the endpoint's secret."),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: asJSON(schemaOf[FeedEvent](a))},
		Responses:   map[string]*huma.Response{"2XX": {}},
	}}}
}
