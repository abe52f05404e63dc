// Package expect has the assertions that the end-to-end tests share. All but NoError let the test go on.
package expect

import (
	"reflect"
	"strings"
	"testing"
)

// NoError ends the test on an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal compares deeply.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Fields checks some fields of a JSON object. A nil stands for null, and Absent for a missing field.
func Fields(t testing.TB, got, want map[string]any) {
	t.Helper()
	for name, wanted := range want {
		if number, isInt := wanted.(int); isInt {
			wanted = float64(number)
		}
		value, present := got[name]
		if !present {
			value = Absent
		}
		Equal(t, name, value, wanted)
	}
}

// Absent is what Fields takes for a field that must be missing.
const Absent = absent("no such field")

type absent string

// InOrder wants the parts in the text, one after the other.
func InOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Errorf("%q is missing, or out of order, in:\n%s", part, text)
			return
		}
		rest = after
	}
}

// Text wants each part in the text, in any order.
func Text(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.20000s", part, text)
		}
	}
}

// NoText wants none of the parts in the text, in any letter case.
func NoText(t testing.TB, text string, parts ...string) {
	t.Helper()
	text = strings.ToLower(text)
	for _, part := range parts {
		if at := strings.Index(text, strings.ToLower(part)); at >= 0 {
			t.Errorf("%q is in %q", part, text[max(at-80, 0):min(at+120, len(text))])
		}
	}
}
