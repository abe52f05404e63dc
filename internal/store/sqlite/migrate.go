package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

var (
	//go:embed migrations
	migrationFiles embed.FS
	migrations     = sqlstore.MustReadMigrations(migrationFiles)
)

// migrate tries again if the file is busy. Of processes that make a new file
// together, SQLite lets one switch to a write-ahead log and fails the others at once.
func migrate(ctx context.Context, db *sql.DB) (err error) {
	for try := range 4 {
		time.Sleep(time.Duration(try) * 50 * time.Millisecond)
		err = migrateOnce(ctx, db)
		if !isBusy(err) {
			break
		}
	}
	return err
}

func migrateOnce(ctx context.Context, db *sql.DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	found, err := inspect(ctx, tx)
	if err != nil {
		return err
	}
	if found.Obstacle != nil {
		return found.Obstacle
	}
	if err := migrations.Apply(ctx, tx, goose.DialectSQLite3, found); err != nil {
		return err
	}
	return tx.Commit()
}
