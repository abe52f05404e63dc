package service

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"

	"github.com/assent-mail/assent/internal/store"
)

// markScope covers one mark.
func markScope(name string) store.Scope {
	return store.Scope{Locks: []string{"mark " + name}, Marks: []string{name}}
}

// markIn decodes a mark of the scope, once for all commands of a transaction.
// It is stored again when they have run. One that was never set is zero, and one that cannot be decoded fails the command.
func markIn[T any](st *state, name string) *T {
	if value, decoded := st.marks[name]; decoded {
		return value.(*T)
	}
	value := new(T)
	if mark := st.Marks[name]; mark != nil {
		st.failure = cmp.Or(st.failure, decodeMark(mark, value))
	}
	if st.marks == nil {
		st.marks = map[string]any{}
	}
	st.marks[name] = value
	return value
}

func decodeMark(mark *store.Mark, into any) error {
	if json.Unmarshal([]byte(mark.Value), into) != nil {
		return &store.DamagedError{Entry: mark.Name}
	}
	return nil
}

func (st *state) encodeMarks() {
	for name, value := range st.marks {
		text, _ := json.Marshal(value) // texts, numbers and times cannot fail
		if mark := st.Marks[name]; mark != nil {
			mark.Value = string(text)
		} else if !reflect.ValueOf(value).Elem().IsZero() {
			st.Marks[name] = &store.Mark{Name: name, Value: string(text)}
		}
	}
}

// LoadMark fills progress with where some long work had got to, if anywhere.
func (s *Service) LoadMark(ctx context.Context, name string, progress any) error {
	text, err := s.store.Mark(ctx, name)
	if err != nil || text == "" {
		return err
	}
	return decodeMark(&store.Mark{Name: name, Value: text}, progress)
}

// SaveMark stores where some long work has got to.
func (s *Service) SaveMark(ctx context.Context, name string, progress any) error {
	text, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	return s.store.SetMark(ctx, name, string(text))
}
