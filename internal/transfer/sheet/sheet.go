// Package sheet turns the files that people have into rows of cells: CSV in any encoding, Excel workbooks,
// and zips of either. What the cells mean is for package transfer to say.
package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what is read.
const (
	// MaxBytes bounds a file, and also all that a zip or a workbook unpacks to.
	MaxBytes     = 2 << 30
	MaxLineBytes = 1 << 20
	MaxColumns   = 2000
)

// ErrTooLarge refuses a file that passes MaxBytes.
var ErrTooLarge = fmt.Errorf("it is larger than %d GiB, once unpacked; split it", MaxBytes>>30)

// File is a text file, a workbook, or a zip of them.
type File struct {
	// Name matters: Mailchimp tells its files apart by nothing else.
	Name    string
	Content io.ReaderAt
	Size    int64
}

// Sheet is a text file or a sheet of a workbook. It can be read any number of times, and must be closed.
type Sheet struct {
	Name string
	// OtherNames are those of the zip that it came in, or of a workbook's only sheet.
	OtherNames []string
	// Skipped says why a member of a zip cannot be read.
	Skipped string
	// Note says what of it cannot be seen.
	Note string
	// Encoding is that of a text file with no byte order mark. If it is nil, the bytes are passed on as they are.
	Encoding encoding.Encoding

	open func() (io.ReadCloser, error)
	// cells is set for a workbook's sheet, and width is that of its widest row.
	cells *TempFile
	width int
}

// Row has its cells trimmed. They are good until the next row is read.
type Row struct {
	Line  int
	Cells []string
	// Broken says that a quote was left open, so the cells were split as if there were no quotes.
	Broken bool
	// InCell says that the row may be only text in another row's quoted cell, which a stranger may have typed.
	InCell bool
	// Mark is how a workbook sets the row apart, such as "struck through", or a comment on one of its cells.
	Mark string
}

// unpacking is one call of Open.
type unpacking struct {
	ctx      context.Context
	progress func(rows int)
	left     allowance
}

// Open returns the sheets in a file. They must be closed even if there is an error.
// A large workbook takes a while, during which progress is told how many of a sheet's rows have been unpacked.
func Open(ctx context.Context, file File, progress func(rows int)) ([]*Sheet, error) {
	if file.Size > MaxBytes {
		return nil, ErrTooLarge
	}
	magic := make([]byte, 4)
	if _, err := file.Content.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("PK\x05\x06")):
		return (&unpacking{ctx, progress, MaxBytes}).openZip(file)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is an .xls workbook, or has a password; save it as .xlsx with no password")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return nil, errors.New("it is compressed with gzip; unpack it first")
	}
	return []*Sheet{{Name: file.Name, open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file.Content, 0, file.Size)), nil
	}}}, nil
}

// Close removes what was kept of a workbook.
func (s *Sheet) Close() error {
	if s.cells == nil {
		return nil
	}
	return s.cells.Close()
}

// Rows yields the rows that are not empty. Width is the header's, or 0 if that is not known yet.
func (s *Sheet) Rows(separator string, width int) iter.Seq2[Row, error] {
	if s.cells != nil {
		return s.storedRows
	}
	return readText(s, func(text *lines) func() (Row, bool) {
		return (&records{lines: text, separator: separator, width: width}).next
	})
}

// Lines yields each line of a text file as a row with one cell, untrimmed. A workbook has none.
func (s *Sheet) Lines() iter.Seq2[Row, error] {
	if s.cells != nil {
		return func(func(Row, error) bool) {}
	}
	return readText(s, func(text *lines) func() (Row, bool) {
		cell := make([]string, 1)
		return func() (Row, bool) {
			next, ok := text.next()
			cell[0] = next.text
			return Row{Line: next.number, Cells: cell}, ok
		}
	})
}

func readText(s *Sheet, split func(*lines) func() (Row, bool)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		content, err := s.open()
		if err != nil {
			yield(Row{}, err)
			return
		}
		defer content.Close()
		var decoder transform.Transformer = transform.Nop
		if s.Encoding != nil {
			decoder = s.Encoding.NewDecoder()
		}
		text := newLines(transform.NewReader(content, unicode.BOMOverride(decoder)))
		next := split(text)
		for row, ok := next(); ok; row, ok = next() {
			if !yield(row, nil) {
				return
			}
		}
		if err := text.err(); err != nil {
			yield(Row{}, err)
		}
	}
}

func trimCells(cells []string) (filled bool) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		filled = filled || cells[i] != ""
	}
	return filled
}
