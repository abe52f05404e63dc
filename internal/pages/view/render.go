package view

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/templates"
)

// Page is one of this package's view models.
type Page interface {
	// file is the page's template.
	file() string
}

func (Signup) file() string      { return "signup.html" }
func (Challenge) file() string   { return "challenge.html" }
func (CheckInbox) file() string  { return "check_inbox.html" }
func (Confirm) file() string     { return "confirm.html" }
func (Code) file() string        { return "code.html" }
func (Confirmed) file() string   { return "confirmed.html" }
func (Invalid) file() string     { return "invalid.html" }
func (NotSent) file() string     { return "not_sent.html" }
func (Trouble) file() string     { return "trouble.html" }
func (Preferences) file() string { return "preferences.html" }
func (Inbox) file() string       { return "inbox.html" }
func (Previews) file() string    { return "previews.html" }

// Options are the settings of one site's pages.
type Options struct {
	Site Site
	// Color is #rrggbb in lower case, or empty.
	Color     string
	Languages *locale.Catalog
	// Folder is the templates folder, or empty.
	Folder string
}

// Renderer writes the pages of one site. It is safe for concurrent use.
type Renderer struct {
	site    Site
	palette templates.Palette
	files   pageFiles
	assets  assets
	// designs are parsed on first use.
	designs map[designKey]func() (*template.Template, error)
	buffers sync.Pool
}

type designKey struct{ file, language string }

// scope is the data that a page's template receives.
type scope struct {
	Site *Site
	Page Page
}

// New reads the templates, and tries a folder's on every state of every page in
// every language. An error names the file, and the line if one is at fault.
func New(options Options) (_ *Renderer, err error) {
	r := &Renderer{
		site: options.Site, designs: map[designKey]func() (*template.Template, error){},
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
	if r.palette, err = templates.NewPalette(options.Color); err != nil {
		return nil, err
	}
	if r.files, err = readPageFiles(options.Folder); err != nil {
		return nil, err
	}
	r.assets = newAssets(r.files, r.palette)
	for _, tag := range options.Languages.Tags() {
		for name := range r.files {
			r.designs[designKey{name, tag}] = sync.OnceValues(func() (*template.Template, error) {
				return r.parse(name, options.Languages.Language(tag))
			})
		}
	}
	if len(r.files.own()) == 0 {
		return r, nil // the tests check what is built in
	}
	if err := r.check(options.Languages); err != nil {
		return nil, err
	}
	return r, nil
}

// Colors are the brand's, on a light background.
func (r *Renderer) Colors() templates.Theme { return r.palette.Light }

// Render writes page as a whole HTML document, in one write. If the template
// fails, nothing is written. The language must be one of the catalog's tags.
func (r *Renderer) Render(w io.Writer, language string, page Page) error {
	buf, _ := r.buffers.Get().(*bytes.Buffer)
	defer r.buffers.Put(buf)
	buf.Reset()

	design, err := r.designs[designKey{page.file(), language}]()
	if err == nil {
		err = design.Execute(buf, &scope{&r.site, page})
	}
	if err != nil {
		return r.files.locate(err, page.file())
	}
	if _, err := w.Write(buf.Bytes()); err != nil {
		return fmt.Errorf("write %s: %w", page.file(), err)
	}
	return nil
}
