package sqlstore

import (
	"context"

	"github.com/assent-mail/assent/internal/store"
)

// Entry implements store.Entries.
func (s *Store) Entry(ctx context.Context, name string) (value string, err error) {
	found := false
	err = s.driver.Read(ctx,
		Query{SQL: `SELECT value FROM marks WHERE name = $1`, Args: []any{name}, Row: func(scan Scan) error {
			found = true
			return scan(&value)
		}})
	if err == nil && found && value == "" { // it must not pass for one that was never set
		err = &store.DamagedError{Entry: name}
	}
	return value, err
}

// SetEntry implements store.Entries.
func (s *Store) SetEntry(ctx context.Context, name, value string) error {
	return s.driver.Write(ctx, Query{
		SQL:  `INSERT INTO marks (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`,
		Args: []any{name, value},
	})
}

// EntriesUnder implements store.Entries.
func (s *Store) EntriesUnder(ctx context.Context, prefix string) ([]*store.Entry, error) {
	return marks.all(ctx, s.driver.Read, `SELECT `+marks.selected+` FROM marks WHERE name BETWEEN $1 AND $2`,
		prefix, prefix+"\x7f")
}

// Home implements store.Entries.
func (s *Store) Home(ctx context.Context) (home string, err error) {
	err = s.driver.Read(ctx, Query{SQL: `SELECT ` + s.driver.Dialect().Home, Row: func(scan Scan) error { return scan(&home) }})
	return home, err
}
