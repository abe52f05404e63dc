package locale

import (
	"fmt"
	"html"
	htmltemplate "html/template"
	"slices"

	"github.com/assent-mail/assent/internal/spelling"
)

// Language is the messages of one language. Those that its file lacks come
// from its lineage, and then from English.
type Language struct {
	lineage  []string
	messages messages
}

// Tag is the language's tag, such as "de-CH".
func (l *Language) Tag() string { return l.lineage[0] }

// Lineage is the tag and then its more general forms, such as "de-CH", "de".
func (l *Language) Lineage() []string { return slices.Clone(l.lineage) }

// Text returns a message as plain text. The arguments are pairs of a
// placeholder's name and its value; "Count" also picks the plural form.
//
//	l.Text("time.hours", "Count", 2)
func (l *Language) Text(id string, arguments ...any) (string, error) {
	m, values, err := l.find(id, arguments)
	if err != nil {
		return "", err
	}
	return m.plain.fill(values)
}

// MustText is Text for an ID and names that are constants. It panics if they
// are wrong, which no language file can bring about.
func (l *Language) MustText(id string, arguments ...any) string {
	text, err := l.Text(id, arguments...)
	if err != nil {
		panic(err)
	}
	return text
}

// HTML is Text with the message and its arguments escaped. Only an argument of
// type template.HTML stays markup, which is how a link gets into a sentence.
func (l *Language) HTML(id string, arguments ...any) (htmltemplate.HTML, error) {
	m, values, err := l.find(id, arguments)
	if err != nil {
		return "", err
	}
	for name, value := range values {
		if _, isMarkup := value.(htmltemplate.HTML); !isMarkup {
			values[name] = html.EscapeString(fmt.Sprint(value))
		}
	}
	markup, err := m.escaped.fill(values)
	return htmltemplate.HTML(markup), err
}

func (l *Language) find(id string, arguments []any) (*message, map[string]any, error) {
	m := l.messages[id]
	if m == nil {
		return nil, nil, fmt.Errorf("unknown message %s%s", id, spelling.Hint(id, l.messages.ids()))
	}
	values := make(map[string]any, len(arguments)/2)
	for pair := range slices.Chunk(arguments, 2) {
		name, isName := pair[0].(string)
		if !isName || len(pair) != 2 {
			return nil, nil, fmt.Errorf("message %s: arguments must be pairs of a name and a value", id)
		}
		values[name] = pair[1]
	}
	// Requiring every placeholder of the English message ensures that a call that works in one language works in all.
	for _, name := range m.placeholders {
		if _, given := values[name]; !given {
			return nil, nil, fmt.Errorf("message %s needs the argument %s", id, name)
		}
	}
	return m, values, nil
}
