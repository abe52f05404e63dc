package pages

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/pages/view"
)

// fieldProblems are what can be wrong with a list's extra field, as the language files name it.
var fieldProblems = []string{"field_required", "field_text", "encoding"}

// fieldsToAsk returns the extra fields of a form for the lists, with what the reader typed before.
func (s *site) fieldsToAsk(shown []view.List, typed map[string]string) (asked []view.Field) {
	all := make([]*lists.List, len(shown))
	for i, list := range shown {
		all[i] = s.list(list.Key)
	}
	for _, each := range lists.FieldsOf(all) {
		if !each.IsAsked() {
			continue
		}
		doesWithout := func(list *lists.List) bool {
			return !slices.ContainsFunc(list.Fields, func(own lists.Field) bool { return own.Key == each.Key && own.Required })
		}
		asked = append(asked, view.Field{
			Key: each.Key, Label: each.Label, Value: typed[each.Key],
			Optional: !each.Required, Required: !slices.ContainsFunc(all, doesWithout),
		})
	}
	return asked
}

// typedFields is what a form sent for the fields that any list asks for, to be shown again.
func (v *visit) typedFields() map[string]string {
	if len(v.body.Fields) == 0 {
		return nil
	}
	typed := map[string]string{}
	for _, key := range lists.FieldKeys(v.snapshot.Active...) {
		if text := v.body.Fields[key]; text != "" {
			typed[key] = readable(text)
		}
	}
	return typed
}

// problemOfExtraField is problemOf for the field with a key.
func (v *visit) problemOfExtraField(key string) string {
	switch text := v.body.Fields[key]; {
	case strings.TrimSpace(text) == "":
		return "field_required"
	case !utf8.ValidString(text):
		return "encoding"
	default:
		return "field_text"
	}
}

// labelOf returns an extra field's label, by its name in a form. It is empty for any other name.
func (s *site) labelOf(name string) string {
	for _, each := range lists.FieldsOf(s.snapshot.Active) {
		if lists.FieldPrefix+each.Key == name {
			return each.Label
		}
	}
	return ""
}
