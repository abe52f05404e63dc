// Package printable writes a document of facts as a page to print, or as text for a terminal.
package printable

import (
	_ "embed" // for the template below
	"html/template"
	"io"
)

// Document is what both forms show, so they say the same.
type Document struct {
	// Language is a tag, and Direction is "ltr" or "rtl".
	Language, Direction string
	Title               string
	// Limit says what the document does not show or prove.
	Limit    string
	Facts    []Fact
	Sections []Section
}

// Section is a part of a document, under a heading.
type Section struct {
	Heading, Remark string
	Facts           []Fact
	Entries         []Entry
}

// Entry is one thing that happened, or one record.
type Entry struct {
	When, What string
	Facts      []Fact
}

// Fact is a value with its label.
type Fact struct {
	Label, Value string
	// Quoted is for the words that the reader agreed to.
	Quoted bool
}

// ContentPolicy suits the page, which is one file that loads nothing.
const ContentPolicy = "default-src 'none'; style-src 'unsafe-inline'"

//go:embed page.html
var pageFile string

var page = template.Must(template.New("page").Parse(pageFile))

// WritePage writes the document as a page to print.
func (d Document) WritePage(w io.Writer) error {
	return page.Execute(w, struct {
		Document
		// A saved file has no headers, so the page carries its own policy.
		ContentPolicy string
	}{d, ContentPolicy})
}
