package report

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/printable"
)

var (
	// codeFields hold Assent's own words, which the page translates. All other text is shown as it was stored.
	codeFields = []string{
		"action", "audience", "basis", "confirmed_by", "delivery", "kind", "mode", "origin", "purpose", "reason", "status",
		"suppressed", "type", "verified_by",
	}
	// An entry is headed by the first of these that it has.
	whatFields = []string{"action", "type", "kind", "detail", "provider", "list", "status", "user_id"}
	whenFields = []string{"occurred_at", "requested_at", "verified_at", "erased_at", "created_at"}
)

// Document is the report for people to read. It walks the types by their JSON names, so it can leave nothing out.
func (r *AccessReport) Document(language *locale.Language, publisher string) printable.Document {
	w := writer{language}
	document := printable.Document{
		Language: language.Tag(), Direction: language.MustText("page.direction"),
		Title: language.MustText("report.title"), Limit: language.MustText("report.limit"),
	}
	document.Facts = slices.Concat(
		w.facts("publisher", reflect.ValueOf(publisher)),
		w.facts("user_id", reflect.ValueOf(r.UserID)),
		w.facts("generated_at", reflect.ValueOf(r.GeneratedAt)))
	for _, address := range r.Addresses {
		document.Sections = append(document.Sections, w.sections(address)...)
	}
	return document
}

type writer struct{ language *locale.Language }

// sections has one for the address itself, and one for each kind of record.
func (w writer) sections(address ReportAddress) []printable.Section {
	sections := []printable.Section{{Heading: address.Email}}
	if address.OnlyClaimed {
		sections[0].Remark = w.language.MustText("report.only_claimed")
	}
	if address.Withheld {
		sections[0].Remark = w.language.MustText("report.withheld")
	}
	for name, value := range fieldsOf(reflect.ValueOf(address)) {
		switch {
		case value.IsZero():
		case name == "subscriber", name == "kept_out_of_imports":
			sections[0].Facts = append(sections[0].Facts, w.facts(name, value)...)
		case value.Kind() == reflect.Pointer:
			sections = append(sections, printable.Section{Heading: w.label(name), Facts: w.facts(name, value)})
		case value.Kind() == reflect.Slice:
			section := printable.Section{Heading: w.label(name)}
			for _, record := range value.Seq2() {
				section.Entries = append(section.Entries, w.entry(record))
			}
			sections = append(sections, section)
		}
	}
	return sections
}

func (w writer) entry(record reflect.Value) (entry printable.Entry) {
	fields := maps.Collect(fieldsOf(record))
	take := func(names []string) string {
		for _, name := range names {
			if value, has := fields[name]; has && !value.IsZero() {
				delete(fields, name)
				return w.text(name, value)
			}
		}
		return ""
	}
	entry.What, entry.When = take(whatFields), take(whenFields)
	for name, value := range fieldsOf(record) {
		if _, isLeft := fields[name]; isLeft {
			entry.Facts = append(entry.Facts, w.facts(name, value)...)
		}
	}
	return entry
}

// facts flattens a value. What is empty or false has none.
func (w writer) facts(name string, value reflect.Value) (facts []printable.Fact) {
	_, isText := value.Interface().(fmt.Stringer) // such as a time or an ID
	switch {
	case value.IsZero():
	case value.Kind() == reflect.Pointer:
		return w.facts(name, value.Elem())
	case value.Kind() == reflect.Slice:
		for _, item := range value.Seq2() {
			facts = append(facts, w.facts(name, item)...)
		}
	case value.Kind() == reflect.Map:
		own := value.Interface().(map[string]string)
		for _, key := range slices.Sorted(maps.Keys(own)) {
			facts = append(facts, printable.Fact{Label: key, Value: own[key]})
		}
	case value.Kind() == reflect.Struct && !isText:
		for name, field := range fieldsOf(value) {
			facts = append(facts, w.facts(name, field)...)
		}
	default:
		return []printable.Fact{{Label: w.label(name), Value: w.text(name, value), Quoted: name == "consent_text"}}
	}
	return facts
}

func (w writer) text(name string, value reflect.Value) string {
	switch value := value.Interface().(type) {
	case time.Time:
		return w.language.Date(value) + value.UTC().Format(", 15:04:05 UTC")
	case bool:
		return w.language.MustText("report.yes")
	case string:
		if slices.Contains(codeFields, name) {
			return w.translate("report.value.", value)
		}
	}
	return fmt.Sprint(value.Interface())
}

func (w writer) label(name string) string { return w.translate("report.field.", name) }

var asMessageID = strings.NewReplacer(".", "_", "-", "_")

// translate shows a word that has no message as it is.
func (w writer) translate(prefix, word string) string {
	if text, err := w.language.Text(prefix + asMessageID.Replace(word)); err == nil {
		return text
	}
	return word
}

// fieldsOf yields a struct's fields under their JSON names.
func fieldsOf(record reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range record.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !yield(name, value) {
				return
			}
		}
	}
}
