package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/api/openapi"
)

type field struct {
	Name, In, Description string
	Type                  []term
	Required              bool
	Values                []any
}

// term is a word in a type. One that names an object links to it.
type term struct {
	Text     string
	IsObject bool
}

func (p *page) resolve(schema *huma.Schema) *huma.Schema {
	if schema.Ref != "" {
		return p.Components.Schemas.SchemaFromRef(schema.Ref)
	}
	return schema
}

// fields come in the order of the Go type if they are required, and then by name.
func (p *page) fields(schema *huma.Schema) (fields []field) {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool {
		return slices.Contains(schema.Required, name)
	})
	for i, name := range slices.Concat(schema.Required, optional) {
		fields = append(fields, p.field(name, schema.Properties[name], i < len(schema.Required)))
	}
	return fields
}

func (p *page) field(name string, schema *huma.Schema, required bool) field {
	f := field{Name: name, Description: schema.Description, Type: p.typeOf(schema), Required: required}
	if schema.Minimum != nil && schema.Maximum != nil {
		f.Type = append(f.Type, term{Text: fmt.Sprintf(", %.0f to %.0f", *schema.Minimum, *schema.Maximum)})
	}
	if schema.Default != nil {
		f.Type = append(f.Type, term{Text: fmt.Sprintf(", %v by default", schema.Default)})
	}
	f.Values = slices.DeleteFunc(slices.Clone(schema.Enum), func(value any) bool { return value == nil })
	return f
}

func (p *page) parameter(name string, parameter *huma.Param) field {
	f := p.field(name, parameter.Schema, parameter.Required)
	f.In, f.Description = cmp.Or(parameter.In, "header"), cmp.Or(parameter.Description, f.Description)
	return f
}

func (p *page) typeOf(schema *huma.Schema) (terms []term) {
	switch {
	case schema.Ref != "":
		p.objects[openapi.Name(schema.Ref)] = true
		terms = []term{{openapi.Name(schema.Ref), true}}
	case len(schema.OneOf) > 0:
		for _, option := range schema.OneOf {
			terms = append(append(terms, term{Text: " or "}), p.typeOf(option)...)
		}
		terms = terms[1:]
	case schema.Type == huma.TypeArray:
		terms = append([]term{{Text: "array of "}}, p.typeOf(schema.Items)...)
	case schema.Format == "date-time":
		terms = []term{{Text: "time"}}
	default:
		terms = []term{{Text: schema.Type}}
	}
	if schema.Nullable {
		terms = append(terms, term{Text: " or null"})
	}
	return terms
}
