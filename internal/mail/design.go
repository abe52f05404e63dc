package mail

import (
	htmltemplate "html/template"
	"strings"
	texttemplate "text/template"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/templates"
)

// subjectTemplate is what a text part defines to set the mail's subject.
const subjectTemplate = "subject"

// A design is the parsed templates of one mail in one language.
type design struct {
	text *texttemplate.Template
	html *htmltemplate.Template

	textFile, htmlFile templates.File
	// files are its sources, so that an error can name a file and line.
	files []templates.File
}

type designKey struct{ name, language string }

// newDesign parses one mail. The pieces are the header and footer, keyed by the names that templates use.
func newDesign(text, html templates.File, pieces map[string]templates.File) (*design, error) {
	d := &design{
		text:     texttemplate.New(text.Name),
		html:     htmltemplate.New(html.Name),
		textFile: text, htmlFile: html, files: []templates.File{text, html},
	}
	texttemplate.Must(d.text.New(subjectTemplate).Parse("{{.Subject}}"))
	for _, name := range pieceNames {
		piece := pieces[name]
		piece.Name = name
		d.files = append(d.files, piece)
		if _, err := d.html.New(name).Parse(piece.Text); err != nil {
			return nil, templates.Locate(err, piece)
		}
	}
	if _, err := d.text.Parse(text.Text); err != nil {
		return nil, templates.Locate(err, text)
	}
	if _, err := d.html.Parse(html.Text); err != nil {
		return nil, templates.Locate(err, html)
	}
	return d, d.checkSubject()
}

// checkSubject refuses a subject that is defined where it would be ignored.
func (d *design) checkSubject() error {
	if d.html.Lookup(subjectTemplate) != nil {
		return d.htmlFile.Errorf("the subject belongs in %s", d.textFile.Name)
	}
	for _, defined := range d.text.Templates() {
		hint := spelling.Hint(defined.Name(), []string{subjectTemplate})
		if hint != "" && defined.Name() != subjectTemplate {
			return d.textFile.Errorf("defines %s%s", defined.Name(), hint)
		}
	}
	return nil
}

func (d *design) render(words any) (rendered, error) {
	var subject, text, html strings.Builder
	err := d.text.ExecuteTemplate(&subject, subjectTemplate, words)
	if err == nil {
		err = d.text.Execute(&text, words)
	}
	if err == nil {
		err = d.html.Execute(&html, words)
	}
	return rendered{
		subject: oneLine(subject.String()),
		// A {{define "subject"}} at the top leaves an empty line.
		text: strings.TrimLeft(text.String(), "\n"),
		html: html.String(),
	}, templates.Locate(err, d.files...)
}
