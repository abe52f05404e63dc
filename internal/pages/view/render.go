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
	site      Site
	palette   templates.Palette
	files     pageFiles
	languages *locale.Catalog
	assets    assets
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
func New(options Options) (*Renderer, error) {
	files, err := readPageFiles(options.Folder)
	if err != nil {
		return nil, err
	}
	r, err := (&Renderer{files: files, languages: options.Languages}).With(options.Site, options.Color)
	if err != nil {
		return nil, err
	}
	if len(r.files.own()) == 0 {
		return r, nil // the tests check what is built in
	}
	if err := r.check(options.Languages); err != nil {
		return nil, err
	}
	return r, nil
}

// Site is what the pages say of the site.
func (r *Renderer) Site() Site { return r.site }

// With returns a renderer of the same templates for another site and colour.
func (r *Renderer) With(site Site, color string) (*Renderer, error) {
	palette, err := templates.NewPalette(color)
	if err != nil {
		return nil, err
	}
	next := &Renderer{
		site: site, palette: palette, files: r.files, languages: r.languages, assets: newAssets(r.files, palette),
		designs: map[designKey]func() (*template.Template, error){},
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
	for _, tag := range r.languages.Tags() {
		for name := range r.files {
			next.designs[designKey{name, tag}] = sync.OnceValues(func() (*template.Template, error) {
				return next.parse(name, next.languages.Language(tag))
			})
		}
	}
	return next, nil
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
