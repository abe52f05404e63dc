package printable

import (
	"fmt"
	"strings"
	"unicode"
)

const labelWidth = 20

// Text is the document for a terminal.
func (d Document) Text() string {
	var text strings.Builder
	line := func(indent int, words string) { fmt.Fprintf(&text, "%*s%s\n", indent, "", inert(words)) }
	list := func(indent int, facts []Fact) {
		for _, f := range facts {
			label := f.Label + ":"
			// Continuation lines are indented under the first, so that they cannot pose as separate facts.
			for part := range strings.Lines(f.Value) {
				line(indent, fmt.Sprintf("%-*s %s", labelWidth, label, strings.TrimRight(part, "\r\n")))
				label = ""
			}
		}
	}

	line(0, d.Title)
	list(2, d.Facts)
	for _, s := range d.Sections {
		line(0, "")
		line(0, s.Heading)
		if s.Remark != "" {
			line(2, s.Remark)
		}
		list(2, s.Facts)
		for _, e := range s.Entries {
			line(0, "")
			if heading := strings.TrimSpace(e.When + "  " + e.What); heading != "" {
				line(2, heading)
			}
			list(4, e.Facts)
		}
	}
	line(0, "")
	line(0, d.Limit)
	return text.String()
}

// inert spells out the characters that a terminal would obey instead of showing.
func inert(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
