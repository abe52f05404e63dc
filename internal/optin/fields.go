package optin

import (
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/field"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
)

// checkFields returns the extra fields that a signup for the lists keeps until it is confirmed.
func checkFields(asked []*lists.List, signup *Signup) (field.Values, error) {
	fields := lists.FieldsOf(asked)
	if signup.Trust == APIClient {
		if err := checkFieldKeys(lists.FieldKeys(asked...), signup.Fields); err != nil {
			return "", err
		}
	} else {
		// Any other key is ignored: a reader cannot mend a form that still has a field which the list has lost.
		fields = slices.DeleteFunc(fields, func(each lists.Field) bool { return !each.IsAsked() })
	}
	// In a change of address the fields move along, and the preference page has no place to type them.
	if signup.Replaces != "" || signup.Trust == LinkHolder || signup.Trust == Operator {
		for i := range fields {
			fields[i].Required = false
		}
	}
	return lists.CheckFields(fields, signup.Fields)
}

func checkFieldKeys(known []string, sent map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		switch {
		case !field.IsKey(key): // An error is logged, so it must not quote just anything.
			return input.Invalid("fields", "fields has a key that no field can have.")
		case !slices.Contains(known, key):
			return input.Invalid(lists.FieldPrefix+key, "None of the signup's lists has the field "+key+".")
		}
	}
	return nil
}

// keepFields carries over the fields of a list that a new signup takes over from an earlier one. It keeps none that
// the new form asked for itself, because the earlier signup may have been a stranger's.
func (s *Signups) keepFields(request, earlier *attempt.Request) {
	texts := earlier.Fields.Map()
	if len(texts) == 0 {
		return
	}
	for _, key := range request.ListKeys() {
		if list := s.Lists.Get(key); list != nil {
			maps.DeleteFunc(texts, func(key, _ string) bool {
				return slices.ContainsFunc(list.Fields, func(f lists.Field) bool { return f.Key == key && f.IsAsked() })
			})
		}
	}
	request.Fields = request.Fields.Or(field.ValuesOf(texts))
}

// dropFieldsOfOtherLists keeps only the fields of the lists that the mail names, as the reader confirms no others.
func (s *Signups) dropFieldsOfOtherLists(request *attempt.Request) {
	if request.Fields == "" {
		return
	}
	var known []string
	for _, key := range request.ListKeys() {
		if list := s.Lists.Get(key); list != nil {
			known = append(known, lists.FieldKeys(list)...)
		}
	}
	texts := request.Fields.Map()
	maps.DeleteFunc(texts, func(key, _ string) bool { return !slices.Contains(known, key) })
	request.Fields = field.ValuesOf(texts)
}
