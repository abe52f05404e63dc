package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Inspect looks at a file that exists, without migrating it or leaving anything beside it.
func Inspect(ctx context.Context, path string) (sqlstore.Inspection, error) {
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
	return sqlstore.Inspect(ctx, db, `SELECT count(*) > 0 FROM sqlite_schema WHERE type = 'table' AND name = $1`, migrations)
}
