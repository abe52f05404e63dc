package openapi

import (
	"cmp"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/httperror"
)

// renamed are the types whose Go names say too little without their package.
var renamed = map[string]string{
	"Receipt": "ErasureReceipt", "EmailInputBody": "ByEmail",
	"Field": "ListField", "Offer": "ListOffer", "Translation": "ListTranslation",
	"Overview": "InvitationOverview", "Answers": "InvitationAnswers", "Progress": "InvitationRun",
	"Event": "ProofEvent", "SubscriptionState": "ProofStanding", "Suppression": "ProofSuppression",
}

// NewRegistry names schemas as a generated client should name its types.
func NewRegistry() huma.Registry {
	return huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		if item, isList := strings.CutPrefix(name, "List"); isList && strings.HasPrefix(t.Name(), "List[") {
			return item + "List"
		}
		return cmp.Or(renamed[name], strings.Replace(name, "InputBody", "Request", 1))
	})
}

// Name is the last part of a reference.
func Name(ref string) string { return path.Base(ref) }

func (d *Document) describeSchemas(descriptions map[string]string) {
	schemas := d.Components.Schemas.Map()
	for name, schema := range schemas {
		schema.Description = cmp.Or(descriptions[name], schema.Description)
		for _, field := range schema.Properties {
			// In JSON Schema, a type that allows null does not let it past an enum.
			if field.Nullable && len(field.Enum) > 0 {
				field.Enum = append(field.Enum, nil)
			}
		}
	}
	code := schemas["Problem"].Properties["code"]
	for _, each := range httperror.Codes {
		code.Enum = append(code.Enum, each.Name)
	}
	schemas["ErasureReceipt"].Properties["keep"].Enum = schemas["EraseRequest"].Properties["keep"].Enum
}
