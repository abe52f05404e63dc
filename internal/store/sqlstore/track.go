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
		var added, changed []*T
		var columns columnSet
		for record := range records {
			if before, wasLoaded := loaded[record]; !wasLoaded {
				added = append(added, record)
			} else if differing := t.update.needed(0,
				func(c column[T]) bool { return !sameValue(c.field(before), c.field(record)) }); differing != 0 {
				changed, columns = append(changed, record), columns|differing
			}
		}
		changes.add(t.update.rows(changed, columns))
		changes.add(t.inserting(added))
	}
}

func (t *table[T]) inserting(records []*T) Rows {
	var columns columnSet
	for _, record := range records {
		columns = t.insert.needed(columns, func(c column[T]) bool { return !isNull(c.field(record)) })
	}
	return t.insert.rows(records, columns)
}

func inserts[T any](t *table[T], records []T) Rows { return t.inserting(pointersTo(records)) }

// updates writes every mutable column of records that were not loaded. A row that is gone stays gone.
func updates[T any](t *table[T], records []T) Rows {
	return t.update.rows(pointersTo(records), 1<<len(t.update.columns)-1)
}

func pointersTo[T any](records []T) []*T {
	pointers := make([]*T, len(records))
	for i := range records {
		pointers[i] = &records[i]
	}
	return pointers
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
