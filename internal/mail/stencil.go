package mail

import (
	"regexp"
	"strconv"
	"strings"
)

// A stencil is a mail rendered with blanks for what differs between readers.
// Filling one in costs a small fraction of running the templates.
type stencil struct{ subject, text, html body }

// rendered is the parts of a mail.
type rendered struct{ subject, text, html string }

// blanks are the values that a stencil lacks, by the indexes below. One that is
// empty is empty in the stencil too, so that a template can ask for it with "if".
type blanks [4]string

const (
	blankLink = iota
	blankCode
	blankDeadline
	blankFirstName
)

// A slot is what a template sees of a blank: its value as a string, or a mark.
type (
	slot  any
	slots [len(blanks{})]slot
)

// mark stands for a blank. It is no string, so a template that compares,
// measures or slices one fails, where it would otherwise go wrong unseen.
type mark struct{ index int }

// No HTML context escapes these characters.
const markPrefix = "~blank~"

func (m mark) String() string { return markPrefix + strconv.Itoa(m.index) }

func (b blanks) asValues() (own slots) {
	for i, value := range b {
		own[i] = value
	}
	return own
}

func (b blanks) asMarks() slots {
	own := b.asValues()
	for i, value := range b {
		if value != "" {
			own[i] = mark{i}
		}
	}
	return own
}

// trialBlanks come out differently in each context that html/template escapes for.
var trialBlanks = blanks{
	blankLink:      "https://example.org/a?b=1&token=aB3_-",
	blankCode:      sampleCode,
	blankDeadline:  "14:32 UTC, 5 März",
	blankFirstName: `Zoë <"O'Neil"> & A+B`,
}

// newStencil returns nil if the templates do more with a blank than print it,
// such as put the link in another URL's query. They must then run for each mail.
func newStencil(render func(slots) (rendered, error), like blanks) *stencil {
	marked, err := render(like.asMarks())
	if err != nil {
		return nil
	}
	made := &stencil{subject: cutAtMarks(marked.subject), text: cutAtMarks(marked.text), html: cutAtMarks(marked.html)}

	var trial blanks
	for i, value := range like {
		if value != "" {
			trial[i] = trialBlanks[i]
		}
	}
	if want, err := render(trial.asValues()); err != nil || made.fill(trial) != want {
		return nil
	}
	return made
}

// htmlEscaper escapes as html/template does in text and in quoted attributes.
var htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "'", "&#39;", "+", "&#43;")

func (s *stencil) fill(plain blanks) rendered {
	var escaped blanks
	for i, value := range plain {
		escaped[i] = htmlEscaper.Replace(value)
	}
	return rendered{subject: s.subject.fill(plain), text: s.text.fill(plain), html: s.html.fill(escaped)}
}

// body is fixed text with a blank between each piece and the next.
type body struct {
	pieces []string
	gaps   []int
}

var marks = regexp.MustCompile(markPrefix + `[0-3]`)

func cutAtMarks(marked string) body {
	cut := body{pieces: marks.Split(marked, -1)}
	for _, found := range marks.FindAllString(marked, -1) {
		cut.gaps = append(cut.gaps, int(found[len(markPrefix)]-'0'))
	}
	return cut
}

func (b body) fill(values blanks) string {
	if len(b.gaps) == 0 {
		return b.pieces[0]
	}
	parts := append(make([]string, 0, 16), b.pieces[0])
	for i, gap := range b.gaps {
		parts = append(parts, values[gap], b.pieces[i+1])
	}
	return strings.Join(parts, "")
}
