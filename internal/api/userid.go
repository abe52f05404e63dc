package api

import (
	"bytes"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// UserID is a string or an integer: 42 is "42".
type UserID struct {
	text string
	// inexact is set for a number like 42.0 or 1e21, which the schema accepts but which may have lost digits.
	inexact bool
}

// Schema implements huma.SchemaProvider.
func (UserID) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeInteger}}}
}

// UnmarshalJSON keeps an integer's digits, however many.
func (id *UserID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &id.text)
	}
	if string(data) != "null" {
		id.text, id.inexact = string(data), len(bytes.Trim(data, "-0123456789")) > 0
	}
	return nil
}

// Resolve implements huma.Resolver.
func (id *UserID) Resolve(huma.Context) []error {
	if id.inexact {
		return []error{
			&huma.ErrorDetail{
				Location: "body.user_id", Message: "expected a string, or an integer with no fraction or exponent",
			},
		}
	}
	return nil
}
