// Package sqlstore is the store on any SQL database: which field is in which
// column, and the statements that PostgreSQL and SQLite share. A Driver adds
// what differs: transactions, locks, and how values travel.
package sqlstore

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// Driver is one kind of database.
type Driver interface {
	// Read runs a statement that writes nothing.
	Read(ctx context.Context, query Query) error
	// Write runs a statement in a transaction of its own.
	Write(ctx context.Context, query Query) error
	// Transact takes the locks, runs the loads, and commits what decide returns.
	// It fails as store.Store's Transact does.
	Transact(ctx context.Context, locks []string, loads []Query, decide func(now time.Time) (Changes, error)) error
	// Scrub is store.Eraser's.
	Scrub(ctx context.Context) error
	// CheckSpace fails if the disk is known to be full, even before a write has found it so.
	CheckSpace() error
	Now() time.Time
	Dialect() Dialect
	Close() error
}

// Dialect is the SQL that differs within shared statements.
type Dialect struct {
	// InTexts and InBytes are formats for "is one of", given a parameter that holds
	// a slice: of strings, or of IDs or digests.
	InTexts, InBytes string
	// InQuery is the same, given a SELECT. It runs that first, whatever the tables' statistics say.
	InQuery string
	// LeftJoin is a format, given a table and a condition. It looks each row's
	// partners up by their index, whatever the statistics say.
	LeftJoin string
	// HasPattern is a format, given a column and a parameter. It tests whether a part of the column matches the
	// parameter, which is a row of character classes such as [aA][bB].
	HasPattern string
	// Lock and SkipLocked end a SELECT that locks its rows.
	Lock, SkipLocked string
	// Home is an expression for store.Entries's.
	Home string
	// RequestsInUse is a condition for store.Requests's, or empty if the database has no functions.
	RequestsInUse string
	// RequestScrub is a statement that sets store.ScrubEntry, or empty if Scrub has nothing to do.
	RequestScrub string
}

// Query is a statement with parameters $1, $2 and so on. Beside what
// database/sql takes, Args may hold uuid.UUID, []uuid.UUID, [][]byte and []string.
type Query struct {
	SQL  string
	Args []any
	// Row is called for each row of the result.
	Row func(scan Scan) error
}

// Scan reads the current row.
type Scan func(into ...any) error

// Changes is what a transaction writes, in this order.
type Changes struct {
	Deletions []Query
	Rows      []Rows
	// InTurn is written by one transaction at a time, from then until it has committed.
	InTurn []Rows
}

// Rows are records to insert into one table, or to update in it.
type Rows struct {
	Shape *Shape
	// Fields has, for each record, a pointer to the field of each of Shape's columns.
	Fields [][]any
}

// Shape describes an insert or an update. There are few, and each is made once,
// so a driver can remember its statement by the pointer.
type Shape struct {
	Table   string
	Columns []string
	// Keys is how many of the first columns name the row to update, or zero in an insert.
	Keys int
	// OnConflict ends an insert.
	OnConflict string
}

// Store implements store.Store.
type Store struct {
	driver *watchedDriver
	loads  loadStatements
	queue  queueStatements
	agenda agendaCache
}

var _ store.Store = (*Store)(nil)

// New makes a store of a driver whose schema is up to date.
func New(driver Driver) *Store {
	return &Store{
		driver: &watchedDriver{Driver: driver}, agenda: agendaCache{turn: make(chan struct{}, 1)},
		loads: newLoadStatements(driver.Dialect()), queue: newQueueStatements(driver.Dialect()),
	}
}

// Now implements store.Store.
func (s *Store) Now() time.Time { return s.driver.Now() }

// Close implements store.Store.
func (s *Store) Close() error { return s.driver.Close() }
