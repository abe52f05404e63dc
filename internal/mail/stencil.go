package mail

import (
	"regexp"
	"strconv"
	"strings"
)

// A stencil is a mail rendered with blanks for what differs between readers.
// It exists for speed: with stencils, composing takes 2% of the server's CPU time for a signup
// and its mail. Running the templates for each mail takes about 20% (see BenchmarkCompose).
type stencil struct{ subject, text, html body }

// rendered is the parts of a mail.
type rendered struct{ subject, text, html string }

// blanks are the values that differ between readers, by the indexes below. An empty
// one is empty in the stencil too, so that a template can test it with "if".
type blanks [4]string

const (
	blankLink = iota
	blankCode
	blankDeadline
	blankFirstName
)

// A slot is what a template sees of a blank: its value as a string, or a placeholder.
type (
	slot  any
	slots [len(blanks{})]slot
)

// placeholder stands for a blank. It is not a string, so a template that compares,
// measures or slices it fails instead of silently giving a wrong result.
type placeholder struct{ index int }

// No HTML context escapes these characters.
const placeholderPrefix = "~blank~"

func (p placeholder) String() string { return placeholderPrefix + strconv.Itoa(p.index) }

func (b blanks) asValues() (result slots) {
	for i, value := range b {
		result[i] = value
	}
	return result
}

func (b blanks) asPlaceholders() slots {
	result := b.asValues()
	for i, value := range b {
		if value != "" {
			result[i] = placeholder{i}
		}
	}
	return result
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
	draft, err := render(like.asPlaceholders())
	if err != nil {
		return nil
	}
	made := &stencil{cutAtPlaceholders(draft.subject), cutAtPlaceholders(draft.text), cutAtPlaceholders(draft.html)}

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

var placeholders = regexp.MustCompile(placeholderPrefix + `[0-3]`)

func cutAtPlaceholders(draft string) body {
	cut := body{pieces: placeholders.Split(draft, -1)}
	for _, found := range placeholders.FindAllString(draft, -1) {
		cut.gaps = append(cut.gaps, int(found[len(placeholderPrefix)]-'0'))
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
