package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/store"
)

// role is what is done with a column after its row has been inserted.
type role int

const (
	fixed    role = iota // it is read
	key                  // it is read, and names the row
	mutable              // it is read and updated
	derived              // it is only searched
	computed             // it is updated and searched, and follows from other fields
	given                // it is read, and the database gave it
)

type column[T any] struct {
	name  string
	role  role
	field func(*T) any
}

// table maps a record to its row.
type table[T any] struct {
	// selected lists the columns that are read, each with the table's name.
	selected       string
	read           []column[T]
	insert, update write[T]
}

// newTable wants the key columns first.
func newTable[T any](name, onConflict string, columns []column[T]) *table[T] {
	t := &table[T]{
		insert: write[T]{whole: Shape{Table: name, OnConflict: onConflict}, shapes: map[columnSet]*Shape{}},
		update: write[T]{whole: Shape{Table: name}, shapes: map[columnSet]*Shape{}},
	}
	var selected []string
	for _, c := range columns {
		if c.role != given {
			t.insert.add(c)
		}
		if c.role != derived && c.role != computed {
			t.read, selected = append(t.read, c), append(selected, name+"."+c.name)
		}
		if c.role == key || c.role == mutable || c.role == computed {
			t.update.add(c)
		}
		if c.role == key {
			t.update.whole.Keys++
		}
	}
	t.selected = strings.Join(selected, ", ")
	return t
}

// cells are what a row is scanned into to fill the record.
func (t *table[T]) cells(record *T) []any {
	targets, cells := make([]any, len(t.read)), make([]cell, len(t.read))
	for i, c := range t.read {
		cells[i].field = c.field(record)
		targets[i] = &cells[i]
	}
	return targets
}

// each makes a query whose rows are the table's selected columns.
func (t *table[T]) each(found func(*T), sql string, args ...any) Query {
	var record T
	cells := t.cells(&record)
	return Query{SQL: sql, Args: args, Row: func(scan Scan) error {
		record = *new(T)
		if err := scan(cells...); errors.Is(err, errDamagedWordings) { // the attempt's ID has been scanned by then
			return &store.DamagedError{Entry: fmt.Sprint("attempt ", t.read[0].field(&record))}
		} else if err != nil {
			return err
		}
		found(new(record))
		return nil
	}}
}

type runner func(context.Context, Query) error

func (t *table[T]) all(ctx context.Context, run runner, sql string, args ...any) (records []*T, err error) {
	err = run(ctx, t.each(func(record *T) { records = append(records, record) }, sql, args...))
	return records, err
}

func first[T any](records []*T, err error) (*T, error) {
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, store.ErrNotFound
	default:
		return records[0], nil
	}
}
