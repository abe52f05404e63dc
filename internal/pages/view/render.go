package view

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"sync"
)

//go:embed templates
var templateFiles embed.FS

// Page is one of this package's view models.
type Page interface {
	// templateName is the page's file in templates/, without its extension.
	templateName() string
}

func (Signup) templateName() string      { return "signup" }
func (CheckInbox) templateName() string  { return "check_inbox" }
func (Challenge) templateName() string   { return "challenge" }
func (Confirm) templateName() string     { return "confirm" }
func (Code) templateName() string        { return "code" }
func (Confirmed) templateName() string   { return "confirmed" }
func (Invalid) templateName() string     { return "invalid" }
func (Trouble) templateName() string     { return "trouble" }
func (Preferences) templateName() string { return "preferences" }
func (Inbox) templateName() string       { return "inbox" }

// Renderer writes the pages of one site. It is safe for concurrent use.
type Renderer struct {
	site      Site
	assets    assets
	templates map[string]*template.Template
	buffers   sync.Pool
}

// scope is the dot of a page's template.
type scope struct {
	Site       Site
	Stylesheet string
	Icon       string
	Script     string
	Locale     string
	Page       Page
}

// New parses the embedded templates. Call it once and keep the result.
func New(site Site) *Renderer {
	r := &Renderer{
		site:      site,
		assets:    builtInAssets(),
		templates: map[string]*template.Template{},
		buffers:   sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
	// Every page defines "title" and "content", so each needs a set of its own.
	for _, page := range []Page{Signup{}, CheckInbox{}, Challenge{}, Confirm{}, Code{}, Confirmed{}, Invalid{}, Trouble{}, Inbox{}, Preferences{}} {
		name := page.templateName()
		r.templates[name] = template.Must(template.ParseFS(templateFiles,
			"templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
	return r
}

// Render writes page as a whole HTML document, in one write. If the template
// fails, nothing is written.
func (r *Renderer) Render(w io.Writer, language string, page Page) error {
	buf, _ := r.buffers.Get().(*bytes.Buffer)
	defer r.buffers.Put(buf)
	buf.Reset()

	name := page.templateName()
	dot := &scope{Site: r.site, Locale: language, Page: page}
	dot.Stylesheet, dot.Icon, dot.Script = r.site.Base+r.assets.path("pages.css"), r.site.Base+r.assets.path("icon.svg"), r.site.Base+r.assets.path("form.js")
	if err := r.templates[name].Execute(buf, dot); err != nil {
		return fmt.Errorf("render %s page: %w", name, err)
	}
	if _, err := w.Write(buf.Bytes()); err != nil {
		return fmt.Errorf("write %s page: %w", name, err)
	}
	return nil
}
