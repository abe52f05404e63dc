package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"strings"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// ErrInUse means that another process has the file open, even if it is idle.
var ErrInUse = errors.New("the SQLite database is in use")

// Source is a sqlstore.Source. Nobody else can open its file until it is closed.
type Source struct {
	pool *sql.DB
	conn *sql.Conn
}

// Seize opens a file that exists, for this process alone.
func Seize(ctx context.Context, path string) (*Source, error) {
	pool, err := sql.Open("sqlite", fileURI(path)+"?mode=rw&_pragma=locking_mode(EXCLUSIVE)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err == nil {
		// In this locking mode the lock outlasts the transaction.
		if _, err = conn.ExecContext(ctx, `BEGIN EXCLUSIVE; COMMIT`); err == nil {
			return &Source{pool, conn}, nil
		}
		_ = conn.Close() // it only goes back to the pool
	}
	if isBusy(err) {
		err = ErrInUse
	}
	return nil, errors.Join(err, pool.Close())
}

// Close lets go of the file.
func (s *Source) Close() error { return errors.Join(s.conn.Close(), s.pool.Close()) }

// MarkMoved keeps the file from being used by mistake, once its copy has taken over.
func (s *Source) MarkMoved(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, setHome, store.MovedAway)
	return err
}

// Tables implements sqlstore.Source.
func (s *Source) Tables(ctx context.Context) (tables []sqlstore.TableSize, err error) {
	const list = `SELECT name, (SELECT group_concat(name, ' ') FROM pragma_table_info(sqlite_schema.name)) FROM sqlite_schema
		WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_litestream_*' AND name <> 'assent_migrations' ORDER BY name`
	for row, err := range s.query(ctx, list, 2) {
		if err != nil {
			return nil, err
		}
		tables = append(tables, sqlstore.TableSize{Name: row[0].(string), Columns: strings.Fields(row[1].(string))})
	}
	for i := 0; i < len(tables) && err == nil; i++ {
		err = s.conn.QueryRowContext(ctx, `SELECT count(*) FROM "`+tables[i].Name+`"`).Scan(&tables[i].Rows)
	}
	return tables, err
}

// Rows implements sqlstore.Source.
func (s *Source) Rows(ctx context.Context, table sqlstore.TableSize) iter.Seq2[[]any, error] {
	return s.query(ctx, `SELECT "`+strings.Join(table.Columns, `", "`)+`" FROM "`+table.Name+`"`, len(table.Columns))
}

func (s *Source) query(ctx context.Context, query string, columns int) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		rows, err := s.conn.QueryContext(ctx, query)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		values, targets := make([]any, columns), make([]any, columns)
		for i := range values {
			targets[i] = &values[i]
		}
		for rows.Next() {
			if !yield(values, rows.Scan(targets...)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
