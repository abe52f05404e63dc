package sqlstore

import (
	"context"
	"strings"

	"github.com/assent-mail/assent/internal/store"
)

// role is what is done with a column after its row has been inserted.
type role int

const (
	fixed   role = iota // it is read
	key                 // it is read, and names the row
	mutable             // it is read and updated
	derived             // it is only searched
	given               // it is read, and the database gave it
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
	insert, update Shape

	inserted, updated, read []column[T]
}

// newTable wants the key columns first.
func newTable[T any](name, onConflict string, columns []column[T]) *table[T] {
	t := &table[T]{insert: Shape{Table: name, OnConflict: onConflict}, update: Shape{Table: name}}
	var selected []string
	for _, c := range columns {
		if c.role != given {
			t.inserted, t.insert.Columns = append(t.inserted, c), append(t.insert.Columns, c.name)
		}
		if c.role != derived {
			t.read, selected = append(t.read, c), append(selected, name+"."+c.name)
		}
		if c.role == key || c.role == mutable {
			t.updated, t.update.Columns = append(t.updated, c), append(t.update.Columns, c.name)
		}
		if c.role == key {
			t.update.Keys++
		}
	}
	t.selected = strings.Join(selected, ", ")
	return t
}

func fieldsOf[T any](record *T, columns []column[T]) []any {
	fields := make([]any, len(columns))
	for i, c := range columns {
		fields[i] = c.field(record)
	}
	return fields
}

// cells are what a row is scanned into to fill the record.
func (t *table[T]) cells(record *T) []any {
	fields := fieldsOf(record, t.read)
	cells := make([]cell, len(fields))
	for i, field := range fields {
		cells[i].field = field
		fields[i] = &cells[i]
	}
	return fields
}

// each makes a query whose rows are the table's selected columns.
func (t *table[T]) each(found func(*T), sql string, args ...any) Query {
	var record T
	cells := t.cells(&record)
	return Query{SQL: sql, Args: args, Row: func(scan Scan) error {
		record = *new(T)
		if err := scan(cells...); err != nil {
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
