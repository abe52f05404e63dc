package mail

import (
	"embed"
	"errors"
	htmltemplate "html/template"
	"regexp"
	"strings"
	texttemplate "text/template"
)

var (
	//go:embed templates
	templateFiles embed.FS
	textTemplate  = texttemplate.Must(texttemplate.ParseFS(templateFiles, "templates/mail.txt"))
	htmlTemplate  = htmltemplate.Must(htmltemplate.ParseFS(templateFiles, "templates/mail.html"))
)

// A stencil is a mail rendered with blanks for what differs between readers.
// Filling one in costs a small fraction of running the templates.
type stencil struct {
	subject    string
	text, html body
}

// blanks are the values that a stencil lacks, by the indexes below.
type blanks [4]string

const (
	blankLink = iota
	blankCode
	blankLifetime
	blankDeadline
)

// blankMark and an index stand for a blank. No HTML context escapes these characters.
const blankMark = "~blank~"

func placeholder(index byte) string { return blankMark + string('0'+index) }

func newStencil(words wording) (*stencil, error) {
	words.Link, words.Code = placeholder(blankLink), placeholder(blankCode)
	words.Lifetime, words.Deadline = placeholder(blankLifetime), placeholder(blankDeadline)

	var text, html strings.Builder
	if err := errors.Join(textTemplate.Execute(&text, words), htmlTemplate.Execute(&html, words)); err != nil {
		return nil, err
	}
	return &stencil{
		subject: words.Subject,
		text:    cutAtBlanks(breakUpFalseCodes(text.String())),
		html:    cutAtBlanks(html.String()),
	}, nil
}

var sixDigits = regexp.MustCompile(` ?([0-9]{6,}[[:punct:]]*) ?`)

// breakUpFalseCodes keeps the promise that only one line has the word "code"
// and six digits, even if a consent text mentions "postal code 560001".
func breakUpFalseCodes(text string) string {
	var result strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(strings.ToLower(line), "code") {
			line = sixDigits.ReplaceAllString(line, "\n  $1\n  ")
		}
		result.WriteString(line)
	}
	return result.String()
}

// body is fixed text with a blank between each piece and the next.
type body struct {
	pieces []string
	gaps   []int
}

var placeholders = regexp.MustCompile(blankMark + `[0-3]`)

func cutAtBlanks(rendered string) body {
	cut := body{pieces: placeholders.Split(rendered, -1)}
	for _, found := range placeholders.FindAllString(rendered, -1) {
		cut.gaps = append(cut.gaps, int(found[len(blankMark)]-'0'))
	}
	return cut
}

func (b body) fill(values blanks) string {
	parts := append(make([]string, 0, 16), b.pieces[0])
	for i, gap := range b.gaps {
		parts = append(parts, values[gap], b.pieces[i+1])
	}
	return strings.Join(parts, "")
}
