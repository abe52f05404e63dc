package store

import (
	"reflect"
	"testing"
)

// A part that Add forgot would be loaded for no command, since all are grouped.
func TestAWidenedScopeCoversEveryPartOfBoth(t *testing.T) {
	var scope, other Scope
	for _, each := range []*Scope{&scope, &other} {
		for _, part := range reflect.ValueOf(each).Elem().Fields() {
			if part.Kind() == reflect.Slice {
				part.Set(reflect.MakeSlice(part.Type(), 1, 1))
			}
		}
	}
	scope.Add(&other)
	for field, part := range reflect.ValueOf(scope).Fields() {
		if part.Kind() == reflect.Slice && part.Len() != 2 {
			t.Errorf("%s has %d entries, want 2", field.Name, part.Len())
		}
	}
}
