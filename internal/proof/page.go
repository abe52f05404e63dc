package proof

import (
	_ "embed" // for the template below
	"html/template"
	"io"
)

// ContentPolicy suits the page, which is one file that loads nothing.
const ContentPolicy = "default-src 'none'; style-src 'unsafe-inline'"

//go:embed page.html
var pageFile string

var page = template.Must(template.New("proof").Parse(pageFile))

// WritePage writes the proof as a page to print.
func (p *Proof) WritePage(w io.Writer, publisher string) error {
	return page.Execute(w, struct {
		account
		// A saved file has no headers, so the page carries its own policy.
		ContentPolicy string
	}{p.describe(publisher), ContentPolicy})
}
