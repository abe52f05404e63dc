package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Inspect looks at a file without making it, migrating it or leaving anything beside it.
func Inspect(ctx context.Context, path string) (sqlstore.Inspection, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return sqlstore.Inspection{Known: migrations.Latest()}, nil
	}
	options := "?mode=ro&" + readerOptions
	// With no log, nobody has the file open, and even a reader would make a log and leave it there.
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		options += "&immutable=1"
	}
	db, err := sql.Open("sqlite", fileURI(path)+options)
	if err != nil {
		return sqlstore.Inspection{}, err
	}
	defer db.Close()
	return inspect(ctx, db)
}

func inspect(ctx context.Context, db sqlstore.Querier) (sqlstore.Inspection, error) {
	const hasTable = `SELECT count(*) > 0 FROM sqlite_schema WHERE type = 'table' AND name = $1`
	return migrations.Inspect(ctx, db, hasTable, new(driver).Dialect().Home)
}
