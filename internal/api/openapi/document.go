// Package openapi completes the description that the handlers' types give, with the prose,
// examples and errors in notes.toml.
package openapi

import (
	"cmp"
	_ "embed" // for the notes
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
)

//go:embed notes.toml
var notesFile string

type notes struct {
	Introduction string
	Tags         []struct {
		Name, Description string
		Operations        []note
	}
	// Schemas are descriptions, by name.
	Schemas map[string]string
	// Samples are pieces of JSON that examples name as $sample.
	Samples map[string]string
}

// note is the documentation of an operation that cannot be derived from its handler's types.
type note struct {
	ID, Description string
	// Errors are the codes beyond the general ones.
	Errors []string
	// Parameters, Request and Response are examples, and Answer describes the success.
	Parameters                map[string]string
	Request, Response, Answer string
}

// Document is the OpenAPI file.
type Document struct {
	*huma.OpenAPI
	// Operations are in the order to read them in, the webhook among them.
	Operations []*huma.Operation
}

// Complete changes the description in place.
func Complete(spec *huma.OpenAPI) (*Document, error) {
	var n notes
	if read, err := toml.Decode(notesFile, &n); err != nil || len(read.Undecoded()) > 0 {
		return nil, cmp.Or(err, fmt.Errorf("notes.toml has unknown keys: %v", read.Undecoded()))
	}
	spec.Info.Description, spec.Info.License = n.Introduction, &huma.License{Name: "MIT", Identifier: "MIT"}
	d, unnoted := &Document{OpenAPI: spec}, operationsOf(spec)
	d.describeSchemas(n.Schemas)
	for _, tag := range n.Tags {
		spec.Tags = append(spec.Tags, &huma.Tag{Name: tag.Name, Description: tag.Description})
		for _, note := range tag.Operations {
			operation := unnoted[note.ID]
			delete(unnoted, note.ID)
			if operation == nil {
				return nil, fmt.Errorf("notes.toml names %s, which is no operation", note.ID)
			}
			operation.Tags, operation.Description = []string{tag.Name}, strings.TrimSpace(note.Description)
			if err := d.add(operation, note, n.Samples); err != nil {
				return nil, err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(unnoted)) {
		unnoted[id].Tags = []string{spec.Tags[len(spec.Tags)-1].Name}
		if err := d.add(unnoted[id], note{}, nil); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func operationsOf(spec *huma.OpenAPI) map[string]*huma.Operation {
	byID := map[string]*huma.Operation{}
	for _, item := range slices.AppendSeq(slices.Collect(maps.Values(spec.Paths)), maps.Values(spec.Webhooks)) {
		for _, operation := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if operation != nil {
				byID[operation.OperationID] = operation
			}
		}
	}
	return byID
}

func (d *Document) add(operation *huma.Operation, note note, samples map[string]string) error {
	d.Operations = append(d.Operations, operation)
	for _, parameter := range operation.Parameters {
		if example, has := note.Parameters[parameter.Name]; has {
			parameter.Example = expand(example, samples)
		}
		// The handler checks this one itself, to answer with a code of its own.
		if parameter.Name == "Idempotency-Key" && slices.Contains(note.Errors, "idempotency_key_required") {
			parameter.Required = true
		}
	}
	if operation.RequestBody != nil {
		illustrate(operation.RequestBody.Content, expand(note.Request, samples))
	}
	delete(operation.Responses, "default")
	success := operation.Responses[slices.Min(slices.Collect(maps.Keys(operation.Responses)))]
	success.Description = cmp.Or(note.Answer, success.Description, "OK")
	illustrate(success.Content, expand(note.Response, samples))
	delete(success.Headers, "Content-Type") // OpenAPI has it in the content
	return d.addErrors(operation, note.Errors)
}

func expand(example string, samples map[string]string) string {
	return os.Expand(example, func(name string) string { return expand(samples[name], samples) })
}

// illustrate gives a JSON example to the media types that hold an object, and any other to the rest.
func illustrate(content map[string]*huma.MediaType, example string) {
	for name, media := range content {
		switch holdsObject := strings.HasSuffix(name, "/json") || strings.HasSuffix(name, "urlencoded"); {
		case example == "" || holdsObject != strings.HasPrefix(example, "{"):
		case holdsObject:
			media.Example = json.RawMessage(example) // keeps the order of its fields
		default:
			media.Example = example
		}
	}
}

// Scopes are those that may call an operation. Any one of them is enough.
func Scopes(operation *huma.Operation) (scopes []access.Scope) {
	for _, requirement := range operation.Security {
		for _, names := range requirement {
			scopes = append(scopes, access.Scope(names[0]))
		}
	}
	return scopes
}
