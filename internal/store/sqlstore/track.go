package sqlstore

import (
	"bytes"
	"iter"
	"slices"

	"github.com/google/uuid"
)

// tracked adds to changes what has become of one table's records.
type tracked func(changes *Changes)

// track remembers records as they are now, so that only those that are later
// added to the sequence, or changed in it, are written.
func track[T any](t *table[T], records iter.Seq[*T]) tracked {
	loaded := map[*T]*T{}
	for record := range records {
		loaded[record] = new(*record)
	}
	return func(changes *Changes) {
		var inserts, updates [][]any
		for record := range records {
			if before, wasLoaded := loaded[record]; !wasLoaded {
				inserts = append(inserts, fieldsOf(record, t.inserted))
			} else if slices.ContainsFunc(t.updated, func(c column[T]) bool { return !sameValue(c.field(before), c.field(record)) }) {
				updates = append(updates, fieldsOf(record, t.updated))
			}
		}
		changes.add(Rows{&t.update, updates})
		changes.add(Rows{&t.insert, inserts})
	}
}

func inserts[T any](t *table[T], records []T) Rows {
	rows := Rows{&t.insert, make([][]any, len(records))}
	for i := range records {
		rows.Fields[i] = fieldsOf(&records[i], t.inserted)
	}
	return rows
}

func (c *Changes) add(rows Rows) {
	if len(rows.Fields) == 0 {
		return
	}
	if _, byID := rows.Fields[0][0].(*uuid.UUID); byID { // indexes like their keys in order
		slices.SortFunc(rows.Fields, func(a, b []any) int { return bytes.Compare(a[0].(*uuid.UUID)[:], b[0].(*uuid.UUID)[:]) })
	}
	c.Rows = append(c.Rows, rows)
}
