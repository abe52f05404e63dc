package transfer

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// Format is how an export is written.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// cutShort is the last line of an export that failed. It is neither a row nor JSON, and stops an import.
const cutShort = "# INCOMPLETE: the export failed here"

var errCutShort = errors.New("it is an export that failed half-way; export again")

// exportColumn is literal if it holds true, false or a number.
type exportColumn struct {
	name    string
	literal bool
}

// Writer streams rows. In JSON, an empty cell is null.
type Writer struct {
	out    *bufio.Writer
	csv    *csv.Writer
	fields []exportColumn
	rows   int
	// fieldKeys are those of the lists' extra fields, in an export of subscribers.
	fieldKeys []string
}

// newWriter writes nothing to w until its buffer fills, so an early failure leaves w untouched.
func newWriter(w io.Writer, format Format, fields []exportColumn) *Writer {
	writer := &Writer{out: bufio.NewWriterSize(w, 64<<10), fields: fields}
	if format != JSONLines {
		writer.csv = csv.NewWriter(writer.out)
		_ = writer.csv.Write(namesOf(fields)) // into the buffer
	}
	return writer
}

func namesOf(fields []exportColumn) (names []string) {
	for _, f := range fields {
		names = append(names, f.name)
	}
	return names
}

// Rows counts those written.
func (w *Writer) Rows() int { return w.rows }

func (w *Writer) write(cells ...string) error {
	w.rows++
	if w.csv != nil {
		for i, cell := range cells {
			cells[i] = guard(cell)
		}
		return w.csv.Write(cells)
	}
	object := append(w.out.AvailableBuffer(), '{')
	for i, cell := range cells {
		object = append(append(append(object, '"'), w.fields[i].name...), `":`...)
		switch {
		case cell == "":
			object = append(object, "null"...)
		case w.fields[i].literal:
			object = append(object, cell...)
		case strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }):
			quoted, _ := json.Marshal(cell) // a string always can be
			object = append(object, quoted...)
		default:
			object = append(append(append(object, '"'), cell...), '"')
		}
		object = append(object, ',')
	}
	_, err := w.out.Write(append(object[:len(object)-1], "}\n"...))
	return err
}

// End flushes the export. After a failure, which it returns, it marks what was written as incomplete.
func (w *Writer) End(failure error) error {
	if failure != nil && w.rows == 0 {
		return failure
	}
	if w.csv != nil {
		w.csv.Flush()
	}
	if failure != nil {
		_, _ = w.out.WriteString(cutShort + "\n")
		_ = w.out.Flush() // the failure may be of the writer itself
		return failure
	}
	return w.out.Flush()
}

// ExportTypes are the Content-Type of each format.
var ExportTypes = map[Format]string{CSV: "text/csv; charset=utf-8", JSONLines: "application/jsonl"}
