package locale

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/templates"
)

// reader reads one language file. A message's ID is its key with the tables above it: "mail.code".
type reader struct {
	file   templates.File
	bundle *i18n.Bundle
	meta   toml.MetaData
	// english is nil while the built-in English is read.
	english  messages
	read     messages
	problems []error
}

// readFile reports every wrong message at once.
func readFile(file templates.File, english messages) (messages, error) {
	bundle, err := newBundle(file)
	if err != nil {
		return nil, err
	}
	r := &reader{file: file, bundle: bundle, english: english, read: messages{}}
	var top map[string]toml.Primitive
	if r.meta, err = toml.Decode(file.Text, &top); err != nil {
		return nil, r.locate(err)
	}
	r.readTable("", top)
	return r.read, errors.Join(r.problems...)
}

// newBundle returns an empty bundle for the language that a file is named after.
func newBundle(file templates.File) (*i18n.Bundle, error) {
	name, isTOML := strings.CutSuffix(file.Name, ".toml")
	tag, err := language.Parse(name)
	switch {
	case !isTOML || err != nil || tag.IsRoot():
		return nil, file.Errorf("a language file is named after its tag, such as it.toml or pt-BR.toml")
	case tag.String() != name:
		return nil, file.Errorf("name this file %s.toml", tag)
	}
	bundle := i18n.NewBundle(tag)
	if bundle.AddMessages(tag) != nil {
		return nil, file.Errorf("the plural rules of the language %s are not known", tag)
	}
	return bundle, nil
}

func (r *reader) readTable(prefix string, table map[string]toml.Primitive) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		id := prefix + key
		var inner map[string]toml.Primitive
		// Only an error from an Unmarshaler gets the line of its key.
		err := r.meta.PrimitiveDecode(table[key], unmarshaler(func(value any) error {
			if r.isGroup(id, value) {
				inner = map[string]toml.Primitive{}
				return nil
			}
			return r.readMessage(id, value)
		}))
		if inner != nil {
			err = r.meta.PrimitiveDecode(table[key], &inner)
			r.readTable(id+".", inner)
		}
		if err != nil {
			r.problems = append(r.problems, r.locate(err))
		}
	}
}

// isGroup distinguishes a table of messages from the plural forms of one message.
func (r *reader) isGroup(id string, value any) bool {
	table, isTable := value.(map[string]any)
	return isTable && table["other"] == nil && r.english[id] == nil
}

func (r *reader) readMessage(id string, value any) (err error) {
	if r.english != nil && r.english[id] == nil {
		return fmt.Errorf("unknown message %s%s", id, spelling.Hint(id, r.english.ids()))
	}
	table, isTable := value.(map[string]any)
	if !isTable {
		table = map[string]any{"other": value}
	}
	forms := map[string]string{}
	for form, value := range table {
		text, isText := value.(string)
		if !isText {
			return fmt.Errorf("%s: must be a string, or a table of plural forms", id)
		}
		forms[form] = text
	}
	r.read[id], err = newMessage(r.bundle, id, forms, r.english[id])
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	return nil
}

func (r *reader) locate(err error) error {
	if parse, ok := errors.AsType[toml.ParseError](err); ok && parse.Position.Line > 0 {
		return r.file.ErrorfAt(parse.Position.Line, "%s", parse.Message)
	}
	return r.file.Errorf("%v", err)
}

func unmarshaler(take func(any) error) toml.Unmarshaler { return &taker{take} }

type taker struct{ take func(any) error }

func (t *taker) UnmarshalTOML(value any) error { return t.take(value) }
