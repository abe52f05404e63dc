package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Inspection is what a start would find in a database. Making one writes nothing,
// so a newer binary can look at the database of an older one that is running.
type Inspection struct {
	// Version is the schema's, or zero before the first start. Known is the newest that this binary has.
	Version, Known int64
	// DataKey is wrapped, and nil until a start has stored it.
	DataKey []byte
	// ReadOnly and CannotMigrate are what the database forbids this user.
	ReadOnly, CannotMigrate bool
}

// Inspect reads a database of any schema version. hasTable is a query of
// whether the table named by $1 exists: goose would create its own to read it.
func Inspect(ctx context.Context, db *sql.DB, hasTable string, files fs.FS) (found Inspection, err error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return found, err
	}
	if found.Known, err = goose.NumericComponent(names[len(names)-1]); err != nil {
		return found, err
	}
	read := func(table, column string, into any) error {
		var exists bool
		if err := db.QueryRowContext(ctx, hasTable, table).Scan(&exists); err != nil || !exists {
			return err
		}
		if err := db.QueryRowContext(ctx, `SELECT `+column+` FROM `+table).Scan(into); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return nil
	}
	if err := read(migrationsTable, "coalesce(max(version_id), 0)", &found.Version); err != nil {
		return found, err
	}
	err = read("data_key", "wrapped", &found.DataKey)
	return found, err
}
