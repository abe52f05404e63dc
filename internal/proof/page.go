package proof

import "io"

// WritePage writes the proof as a page to print.
func (p *Proof) WritePage(w io.Writer, publisher string) error {
	return p.describe(publisher).WritePage(w)
}

// Text is the proof for a terminal.
func (p *Proof) Text() string { return p.describe("").Text() }
