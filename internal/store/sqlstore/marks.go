package sqlstore

import "context"

// Mark implements store.Marks.
func (s *Store) Mark(ctx context.Context, name string) (value string, err error) {
	err = s.driver.Read(ctx, Query{SQL: `SELECT value FROM marks WHERE name = $1`, Args: []any{name}, Row: func(scan Scan) error { return scan(&value) }})
	return value, err
}

// SetMark implements store.Marks.
func (s *Store) SetMark(ctx context.Context, name, value string) error {
	return s.driver.Write(ctx, Query{SQL: `INSERT INTO marks (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, Args: []any{name, value}})
}
