package locale

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/assent-mail/assent/internal/spelling"
)

// count is the placeholder that picks a plural form.
const count = "Count"

// pluralForms are CLDR's. A message that has none is all "other".
var pluralForms = []string{"zero", "one", "two", "few", "many", "other"}

// messages are by ID.
type messages map[string]*message

func (all messages) ids() []string { return slices.Sorted(maps.Keys(all)) }

type message struct {
	plain, escaped phrase
	// placeholders are those of the English message.
	placeholders []string
}

// newMessage checks forms against the English message. english is nil when the English message itself is read.
func newMessage(bundle *i18n.Bundle, id string, forms map[string]string, english *message) (*message, error) {
	used, err := placeholdersIn(forms)
	if err != nil {
		return nil, err
	}
	m := &message{placeholders: used}
	if english != nil {
		m.placeholders = english.placeholders
	}
	if len(forms) > 1 && !slices.Contains(m.placeholders, count) {
		return nil, errors.New("counts nothing, so it must be one string")
	}
	for _, name := range used {
		if !slices.Contains(m.placeholders, name) {
			return nil, unknownPlaceholder(name, m.placeholders)
		}
	}
	m.plain = newPhrase(bundle, id, forms, func(text string) string { return text })
	m.escaped = newPhrase(bundle, id+" escaped", forms, html.EscapeString)
	return m, nil
}

func unknownPlaceholder(name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown placeholder {{.%s}}; this message has none", name)
	}
	return fmt.Errorf("unknown placeholder {{.%s}}; this message has {{.%s}}", name, strings.Join(known, "}}, {{."))
}

// placeholder is the only action that a message may hold. So no message can
// fail once it is loaded, and escaping one leaves its actions as they are.
var placeholder = regexp.MustCompile(`\{\{ *\.([A-Za-z][A-Za-z0-9]*) *\}\}`)

// halfPlaceholder matches a placeholder that has lost a brace or its dot.
var halfPlaceholder = regexp.MustCompile(`\{\{|\}\}|\{ *\.|\{$`)

func placeholdersIn(forms map[string]string) ([]string, error) {
	var names []string
	for _, form := range slices.Sorted(maps.Keys(forms)) {
		text := forms[form]
		switch {
		case !slices.Contains(pluralForms, form):
			return nil, fmt.Errorf("unknown plural form %s%s", form, spelling.Hint(form, pluralForms))
		case strings.TrimSpace(text) == "":
			return nil, errors.New("is empty; leave the line out to keep the built-in text")
		case !strings.ContainsAny(text, "{}"):
			continue
		case slices.ContainsFunc(placeholder.Split(text, -1), halfPlaceholder.MatchString):
			return nil, errors.New("has a broken placeholder; write each as {{.Name}}")
		}
		for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
			names = append(names, found[1])
		}
	}
	if forms["other"] == "" {
		return nil, errors.New("lacks the plural form other")
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// phrase is a message in one encoding. It stays with the bundle of its file, so
// that one borrowed from English keeps the plural rule of English.
type phrase struct {
	// pieces are a message of one form: its text, with a placeholder's name in every second place.
	pieces    []string
	id        string
	localizer *i18n.Localizer
}

func newPhrase(bundle *i18n.Bundle, id string, forms map[string]string, encode func(string) string) phrase {
	if len(forms) == 1 {
		return phrase{pieces: cutAtPlaceholders(encode(forms["other"]))}
	}
	form := func(name string) string {
		if text, ok := forms[name]; ok {
			return encode(text)
		}
		return encode(forms["other"])
	}
	// It fails only for a language without plural rules, which newBundle refuses.
	bundle.MustAddMessages(bundle.LanguageTags()[0], &i18n.Message{
		ID: id, Zero: form("zero"), One: form("one"), Two: form("two"), Few: form("few"),
		Many: form("many"), Other: form("other"),
	})
	return phrase{id: id, localizer: i18n.NewLocalizer(bundle)}
}

func cutAtPlaceholders(text string) (pieces []string) {
	end := 0
	for _, found := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		pieces, end = append(pieces, text[end:found[0]], text[found[2]:found[3]]), found[1]
	}
	return append(pieces, text[end:])
}

// fill needs the library only to pick a plural form. Pages call it for every answer.
func (p phrase) fill(values map[string]any) (string, error) {
	switch {
	case p.localizer != nil:
		return p.localizer.Localize(&i18n.LocalizeConfig{MessageID: p.id, TemplateData: values, PluralCount: values[count]})
	case len(p.pieces) == 1:
		return p.pieces[0], nil
	}
	text := append(make([]byte, 0, 256), p.pieces[0]...)
	for i := 1; i < len(p.pieces); i += 2 {
		text = append(fmt.Append(text, values[p.pieces[i]]), p.pieces[i+1]...)
	}
	return string(text), nil
}
