package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/address"
)

// maxCellLines is how far the end of a quoted cell is looked for.
const maxCellLines = 200

// line is a line of a file, without its end.
type line struct {
	number int
	text   string
}

// lines reads text with any kind of line end.
type lines struct {
	scanner *bufio.Scanner
	count   int
	// unread lines come again before the scanner's next.
	unread []line
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, text, err := bufio.ScanLines(data, atEOF)
		if text == nil {
			text = data[:max(len(data)-1, 0)] // a last \r may be half of \r\n
		}
		if i := bytes.IndexByte(text, '\r'); i >= 0 {
			return i + 1, data[:i], nil
		} else if advance == 0 {
			return 0, nil, err
		}
		return advance, text, err
	})
	return &lines{scanner: scanner}
}

func (l *lines) next() (next line, ok bool) {
	if len(l.unread) > 0 {
		next, l.unread = l.unread[0], l.unread[1:]
		return next, true
	}
	return l.scan()
}

func (l *lines) scan() (next line, ok bool) {
	if !l.scanner.Scan() {
		return next, false
	}
	l.count++
	return line{l.count, l.scanner.Text()}, true
}

// ahead yields lines, up to the size of a row, which next will still give. It reads no more than are asked for.
func (l *lines) ahead(yield func(line) bool) {
	for i, size := 0, 0; size < MaxLineBytes; i++ {
		if i == len(l.unread) {
			next, ok := l.scan()
			if !ok {
				return
			}
			l.unread = append(l.unread, next)
		}
		size += len(l.unread[i].text) + 1
		if !yield(l.unread[i]) {
			return
		}
	}
}

func (l *lines) err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", l.count+1, MaxLineBytes>>20)
	}
	return l.scanner.Err()
}

// records reads CSV. Package encoding/csv cannot serve: after a stray quote it takes all the
// rows up to the next quote for one cell, and any opt-outs among them would be lost.
type records struct {
	*lines
	separator string
	// width is the header's, once that is known.
	width int
	// cellEnd is the line on which a quoted cell that was taken for rows would have ended.
	cellEnd int
	cells   []string
}

// next skips rows that are empty.
func (r *records) next() (Row, bool) {
	for {
		first, ok := r.lines.next()
		if !ok {
			return Row{}, false
		}
		inCell, broken := first.number <= r.cellEnd, !r.splitFrom(first)
		if broken {
			if !inCell {
				r.cellEnd = r.endOfCell()
			}
			r.cells = strings.SplitN(first.text, r.separator, MaxColumns+1)
		}
		if filled := trimCells(r.cells); filled {
			return Row{Line: first.number, Cells: r.cells, Broken: broken, InCell: inCell}, true
		}
	}
}

// endOfCell returns the line on which strict CSV ends a row that has left a quote open, or 0 if it is not strict CSV.
func (r *records) endOfCell() int {
	open := true
	for ahead := range r.ahead {
		pieces := strings.Split(ahead.text, `"`)
		for _, after := range pieces[1:] {
			open = !open
			if !open && after != "" && !strings.HasPrefix(after, r.separator) {
				return 0
			}
		}
		if !open {
			return ahead.number
		}
	}
	return 0
}

// splitFrom splits the row that starts on a line. If its quotes do not pair up, it takes no further line.
func (r *records) splitFrom(first line) bool {
	var taken []line
	r.cells = r.cells[:0]
	for rest, more := first.text, true; more && len(r.cells) <= MaxColumns; {
		var cell string
		if quoted, isQuoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); !isQuoted {
			cell, rest, more = strings.Cut(rest, r.separator)
		} else {
			var after string
			var closed bool
			cell, rest, closed = r.untilQuote(quoted, &taken)
			after, rest, more = strings.Cut(rest, r.separator)
			// On one line, this is a cell such as: "Ada" Lovelace.
			if !closed || strings.TrimSpace(after) != "" && len(taken) > 0 {
				r.unread = append(taken, r.unread...)
				return false
			}
			cell += after
		}
		r.cells = append(r.cells, cell)
	}
	return true
}

func (r *records) untilQuote(text string, taken *[]line) (cell, rest string, closed bool) {
	var whole strings.Builder
	for {
		before, after, found := strings.Cut(text, `"`)
		switch {
		case found && !strings.HasPrefix(after, `"`):
			return whole.String() + before, after, true
		case found:
			whole.WriteString(text[:len(before)+1])
			text = after[1:]
		default:
			if len(*taken) == maxCellLines || whole.Len() > MaxLineBytes {
				return "", "", false
			}
			next, ok := r.lines.next()
			if !ok {
				return "", "", false
			}
			whole.WriteString(text + "\n")
			*taken, text = append(*taken, next), next.text
			if r.isWholeRow(text) {
				return "", "", false
			}
		}
	}
}

// isWholeRow keeps two stray quotes from hiding the rows between them.
func (r *records) isWholeRow(text string) bool {
	if r.width == 0 || strings.Count(text, r.separator) != r.width-1 || strings.Contains(text, `"`) {
		return false
	}
	return slices.ContainsFunc(strings.Split(text, r.separator), func(cell string) bool {
		_, err := address.Parse(strings.TrimSuffix(cell[strings.LastIndexByte(cell, '<')+1:], ">"))
		return err == nil
	})
}
