// Package openapi holds the real server to the OpenAPI file that it serves.
package openapi

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/e2e/harness"
)

const problemType = "application/problem+json"

// spec is the file as a client reads it: nothing in it comes from the server's own types.
type spec struct {
	Paths, Webhooks map[string]map[string]*operation
	Components      struct {
		Schemas   map[string]*huma.Schema
		Responses map[string]*response
	}
	registry huma.Registry
	// operations are by ID, without the webhook.
	operations map[string]*operation
}

type operation struct {
	OperationID, Summary, Description string
	Tags                              []string
	Security                          []map[string][]string
	Parameters                        []parameter
	RequestBody                       *response
	Responses                         map[string]*response
	method, path                      string
}

type parameter struct {
	Name, In string
	Required bool
	Schema   *huma.Schema
	Example  any
}

type response struct {
	Ref     string `json:"$ref"`
	Headers map[string]parameter
	Content map[string]media
}

type media struct {
	Schema   *huma.Schema
	Example  any
	Examples map[string]struct{ Value any }
}

func fetchSpec(t *testing.T, r *harness.Replica) *spec {
	t.Helper()
	s := &spec{registry: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer), operations: map[string]*operation{}}
	if err := json.Unmarshal([]byte(r.Do(t, http.MethodGet, "/openapi.json", "").Expect(t, http.StatusOK).Body), s); err != nil {
		t.Fatal(err)
	}
	for name, schema := range s.Components.Schemas {
		schema.PrecomputeMessages()
		s.registry.Map()[name] = schema
	}
	for route, methods := range s.Paths {
		for method, o := range methods {
			o.method, o.path, s.operations[o.OperationID] = strings.ToUpper(method), route, o
			for status, answer := range o.Responses {
				if answer.Ref != "" {
					o.Responses[status] = s.Components.Responses[path.Base(answer.Ref)]
				}
			}
		}
	}
	return s
}

func (s *spec) validate(schema *huma.Schema, value any) (faults []error) {
	schema.PrecomputeMessages()
	var result huma.ValidateResult
	huma.Validate(s.registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result)
	return result.Errors
}

// validateHeader reads the text as the schema's type.
func (s *spec) validateHeader(p parameter, text string) []error {
	if number, err := strconv.Atoi(text); err == nil && p.Schema.Type == huma.TypeInteger {
		return s.validate(p.Schema, number)
	}
	if text == "" && !p.Required {
		return nil
	} else if text == "" {
		return []error{fmt.Errorf("a required header is missing: %+v", p)}
	}
	return s.validate(p.Schema, text)
}

// faults are the ways in which an answer is not as the file says.
func (s *spec) faults(o *operation, reply harness.Reply) (faults []error) {
	described := o.Responses[strconv.Itoa(reply.Status)]
	if described == nil {
		return []error{fmt.Errorf("the status %d is not described", reply.Status)}
	}
	for name, header := range described.Headers {
		faults = append(faults, s.validateHeader(header, reply.Header.Get(name))...)
	}
	for _, name := range []string{"Retry-After", "Idempotent-Replayed", "Location", "WWW-Authenticate"} {
		if _, has := described.Headers[name]; !has && reply.Header.Get(name) != "" {
			faults = append(faults, fmt.Errorf("the header %s is not described", name))
		}
	}
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	content, has := described.Content[mediaType]
	if !has && (reply.Body != "" || len(described.Content) > 0) {
		return append(faults, fmt.Errorf("the Content-Type %q is not described", mediaType))
	}
	if !strings.HasSuffix(mediaType, "json") {
		return faults
	}
	var body map[string]any
	if err := json.Unmarshal([]byte(reply.Body), &body); err != nil {
		return append(faults, err)
	}
	if _, listed := content.Examples[fmt.Sprint(body["code"])]; mediaType == problemType && !listed {
		faults = append(faults, fmt.Errorf("the code %v is not described", body["code"]))
	}
	return append(faults, s.validate(content.Schema, body)...)
}
