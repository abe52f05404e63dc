package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// statements runs SQL that it prepares once. It passes no context on: every
// statement is short, and watching one costs a goroutine.
type statements struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map // string → *sql.Stmt
}

func (s *statements) get(text string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(text); ok {
		return known.(*sql.Stmt), nil
	}
	fresh, err := s.prepare(context.Background(), text)
	if err != nil {
		return nil, err
	}
	if known, lostRace := s.prepared.LoadOrStore(text, fresh); lostRace {
		return known.(*sql.Stmt), fresh.Close()
	}
	return fresh, nil
}

func (s *statements) exec(text string, args ...any) error {
	statement, err := s.get(text)
	if err == nil {
		_, err = statement.ExecContext(context.Background(), args...)
	}
	return err
}

func (s *statements) run(query sqlstore.Query) error {
	if query.Row == nil {
		return s.exec(query.SQL, arguments(query.Args)...)
	}
	statement, err := s.get(query.SQL)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(context.Background(), arguments(query.Args)...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := query.Row(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *statements) close() (err error) {
	for _, statement := range s.prepared.Range {
		err = errors.Join(err, statement.(*sql.Stmt).Close())
	}
	return err
}
