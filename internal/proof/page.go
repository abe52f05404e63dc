package proof

import "io"

// ContentPolicy suits the page, which is one file that loads nothing.
const ContentPolicy = "default-src 'none'; style-src 'unsafe-inline'"

// WritePage writes the proof as a page to print.
func (p *Proof) WritePage(w io.Writer, publisher string) error { return nil }

// Text is the proof for a terminal.
func (p *Proof) Text() string { return "" }
