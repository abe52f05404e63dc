package openapi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/httperror"
)

// ProblemType is the media type of every error.
const ProblemType = "application/problem+json"

// The general errors, by what makes an operation have them.
var (
	ofAnyRoute = []string{"internal_error", "unavailable", "overloaded"}
	ofAKey     = []string{"unauthorized", "insufficient_scope", "invalid_query", "invalid_field"}
	ofABody    = []string{"invalid_body", "body_too_large"}
	ofAPIBody  = []string{"unsupported_media_type"}
)

var withRetryAfter = []string{"rate_limited", "mailbox_limit", "cooldown", "unavailable", "overloaded"}

// IsGeneral reports whether a code says nothing about one operation in particular.
func IsGeneral(code string) bool {
	return slices.Contains(slices.Concat(ofAnyRoute, ofAKey, ofABody, ofAPIBody), code)
}

func (d *Document) addErrors(operation *huma.Operation, own []string) error {
	if operation.Path == "" { // the answer to a webhook is the receiver's
		return nil
	}
	names, keyed, hasBody := slices.Concat(own, ofAnyRoute), len(operation.Security) > 0, operation.RequestBody != nil
	if keyed {
		names = append(names, ofAKey...)
	}
	if hasBody {
		names = append(names, ofABody...)
	}
	if keyed && hasBody {
		names = append(names, ofAPIBody...)
	}
	if strings.Contains(operation.Path, "{id}") {
		names = append(names, "not_found")
	}
	byStatus := map[int][]httperror.Code{}
	for _, code := range httperror.Codes {
		if slices.Contains(names, code.Name) {
			byStatus[code.Status] = append(byStatus[code.Status], code)
			names = slices.DeleteFunc(names, func(name string) bool { return name == code.Name })
		}
	}
	if len(names) > 0 {
		return fmt.Errorf("notes.toml gives %s unknown errors: %v", operation.OperationID, names)
	}
	for status, codes := range byStatus {
		operation.Responses[strconv.Itoa(status)] = d.errorResponse(codes)
	}
	return nil
}

// errorResponse is written once for each set of codes. The names of its examples are the codes.
func (d *Document) errorResponse(codes []httperror.Code) *huma.Response {
	media := &huma.MediaType{Schema: &huma.Schema{Ref: "#/components/schemas/Problem"}, Examples: map[string]*huma.Example{}}
	response := &huma.Response{Content: map[string]*huma.MediaType{ProblemType: media}, Headers: map[string]*huma.Param{}}
	var names, lines []string
	for _, code := range codes {
		names, lines = append(names, code.Name), append(lines, "- `"+code.Name+"`: "+code.Meaning)
		media.Examples[code.Name] = &huma.Example{Value: httperror.New(code.Status, code.Name, code.Meaning)}
		if slices.Contains(withRetryAfter, code.Name) {
			response.Headers["Retry-After"] = &huma.Param{
				Description: "How many seconds to wait, where waiting helps.", Schema: &huma.Schema{Type: huma.TypeInteger},
			}
		}
		if code.Name == "unauthorized" {
			response.Headers["WWW-Authenticate"] = &huma.Param{
				Required: true, Schema: &huma.Schema{Type: huma.TypeString, Enum: []any{"Bearer"}},
			}
		}
	}
	response.Description = strings.Join(lines, "\n")
	if d.Components.Responses == nil {
		d.Components.Responses = map[string]*huma.Response{}
	}
	name := strings.Join(names, ".")
	d.Components.Responses[name] = response
	return &huma.Response{Ref: "#/components/responses/" + name}
}

// Codes returns the error codes that an operation can answer with, in the order of httperror.Codes.
func (d *Document) Codes(operation *huma.Operation) []httperror.Code {
	return slices.DeleteFunc(slices.Clone(httperror.Codes), func(code httperror.Code) bool {
		response := operation.Responses[strconv.Itoa(code.Status)]
		return response == nil || d.Components.Responses[Name(response.Ref)].Content[ProblemType].Examples[code.Name] == nil
	})
}
