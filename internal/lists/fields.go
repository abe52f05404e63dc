package lists

import (
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/field"
	"github.com/assent-mail/assent/internal/input"
)

// FieldPrefix comes before a field's key in a form, and in an error about the field.
const FieldPrefix = "fields."

// IsAsked is false for a field without a label, such as tags. Only an import or the API fills that in.
func (f Field) IsAsked() bool { return f.Label != "" }

// FieldsOf returns each key once. A field has the first label that it was given, and is required if any list says so.
func FieldsOf(lists []*List) (all []Field) {
	for _, list := range lists {
		for _, each := range list.Fields {
			switch i := slices.IndexFunc(all, func(known Field) bool { return known.Key == each.Key }); {
			case i < 0:
				all = append(all, each)
			case !all[i].IsAsked():
				all[i] = each
			default:
				all[i].Required = all[i].Required || each.Required
			}
		}
	}
	return all
}

// FieldKeys are the keys of FieldsOf.
func FieldKeys(lists ...*List) (keys []string) {
	for _, each := range FieldsOf(lists) {
		keys = append(keys, each.Key)
	}
	return keys
}

// CheckFields trims and checks the texts that were sent for the fields. It drops those for any other key.
func CheckFields(fields []Field, sent map[string]string) (field.Values, error) {
	if len(fields) == 0 {
		return "", nil
	}
	texts := map[string]string{}
	for _, each := range fields {
		name, text := FieldPrefix+each.Key, strings.TrimSpace(sent[each.Key])
		if text == "" && each.Required {
			return "", input.Invalid(name, name+" is required.")
		}
		if err := input.CheckText(name, text, input.MaxText); err != nil {
			return "", err
		}
		texts[each.Key] = text
	}
	return field.ValuesOf(texts), nil
}
