package sqlstore

import (
	"math/bits"
	"sync"
	"time"

	"github.com/google/uuid"
)

// mostShapes bounds the statements that are prepared for one kind of write. A few dozen occur.
const mostShapes = 64

// columnSet has a bit for each column of a write.
type columnSet uint64

// write is a table's insert or update. Most of a row is NULL or stays as it is,
// so each write names only the columns that one of its rows needs.
type write[T any] struct {
	whole   Shape
	columns []column[T]

	mu     sync.Mutex
	shapes map[columnSet]*Shape
}

func (w *write[T]) add(c column[T]) {
	w.columns, w.whole.Columns = append(w.columns, c), append(w.whole.Columns, c.name)
}

// needed adds to a set the columns that pass a test.
func (w *write[T]) needed(set columnSet, isNeeded func(column[T]) bool) columnSet {
	for i, c := range w.columns {
		if set&(1<<i) == 0 && isNeeded(c) {
			set |= 1 << i
		}
	}
	return set
}

func (w *write[T]) rows(records []*T, set columnSet) Rows {
	if len(records) == 0 {
		return Rows{}
	}
	shape, set := w.shape(set | (1<<w.whole.Keys - 1))
	width := bits.OnesCount64(uint64(set))
	rows, fields := Rows{shape, make([][]any, len(records))}, make([]any, 0, len(records)*width)
	for n, record := range records {
		for i, c := range w.columns {
			if set&(1<<i) != 0 {
				fields = append(fields, c.field(record))
			}
		}
		rows.Fields[n] = fields[n*width:]
	}
	return rows
}

func (w *write[T]) shape(set columnSet) (*Shape, columnSet) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.shapes[set] == nil {
		if len(w.shapes) == mostShapes {
			return &w.whole, 1<<len(w.columns) - 1
		}
		shape := w.whole
		shape.Columns = nil
		for i, c := range w.columns {
			if set&(1<<i) != 0 {
				shape.Columns = append(shape.Columns, c.name)
			}
		}
		w.shapes[set] = &shape
	}
	return w.shapes[set], set
}

// isNull reports whether a field is stored as NULL.
func isNull(field any) bool {
	switch field := field.(type) {
	case *string:
		return *field == ""
	case *[]byte:
		return *field == nil
	case *time.Time:
		return field.IsZero()
	case *uuid.UUID:
		return *field == uuid.Nil
	case *Wordings:
		return len(*field) == 0
	}
	return false
}
