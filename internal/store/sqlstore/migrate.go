package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
)

// MigrationsTable records which migrations have run, in goose's format.
const MigrationsTable = "assent_migrations"

// Migration is one numbered SQL script.
type Migration struct {
	Version int64
	SQL     string
}

// Migrations are in the order in which they run.
type Migrations []Migration

// MustReadMigrations reads the embedded folder "migrations".
func MustReadMigrations(files fs.FS) (all Migrations) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		panic(err)
	}
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			panic(err)
		}
		script, err := fs.ReadFile(files, name)
		if err != nil {
			panic(err)
		}
		all = append(all, Migration{version, string(script)})
	}
	return all
}

// Latest is the version that this binary works with.
func (m Migrations) Latest() int64 { return m[len(m)-1].Version }

// Apply runs the migrations that the database lacks. They share the caller's transaction, which goose's own
// runner cannot do, so an upgrade that fails leaves the database as the older release needs it.
func (m Migrations) Apply(ctx context.Context, tx *sql.Tx, dialect database.Dialect, found Inspection) error {
	record, err := database.NewStore(dialect, MigrationsTable)
	if err != nil {
		return err
	}
	if !found.hasMigrationsTable {
		if err := record.CreateVersionTable(ctx, tx); err != nil {
			return err
		}
	}
	for _, migration := range m {
		if migration.Version <= found.Version {
			continue
		}
		if _, err := tx.ExecContext(ctx, migration.SQL); err != nil {
			return fmt.Errorf("migration %d failed, and the database is as it was: %w", migration.Version, err)
		}
		if err := record.Insert(ctx, tx, database.InsertRequest{Version: migration.Version}); err != nil {
			return err
		}
	}
	return nil
}
