package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent-mail/assent/internal/store"
)

const setHome = `UPDATE marks SET value = $1 WHERE name = '` + store.HomeEntry + `'`

// PartialBackups is the pattern of the names that backups have until they are whole.
const PartialBackups = ".assent-backup-*.partial"

// Backup copies a database as it is at one moment, while others write to it. It migrates nothing.
// The copy gets its name only when it is whole, on disk, and checkKey has accepted its wrapped data key.
func Backup(ctx context.Context, path, to string, checkKey func(wrapped []byte) error) error {
	if err := requireFree(to); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), PartialBackups) // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer os.Remove(partial.Name() + "-journal")
	if err := partial.Close(); err != nil {
		return err
	}
	// The absolute path cannot be taken for a URI.
	name, err := filepath.Abs(partial.Name())
	if err != nil {
		return err
	}
	if err := withFile(path, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `VACUUM INTO $1`, name)
		return err
	}); err != nil {
		return err
	}
	if err := withFile(name, func(db *sql.DB) error { return markAndCheck(ctx, db, checkKey) }); err != nil {
		return err
	}
	return publish(name, to)
}

// MarkRestored marks a file of any schema version as brought back from a copy. It migrates nothing.
func MarkRestored(ctx context.Context, path string) error {
	return withFile(path, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, setHome, store.RestoredHome())
		return err
	})
}

func withFile(path string, use func(*sql.DB) error) error {
	db, err := sql.Open("sqlite",
		fileURI(path)+"?mode=rw&_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

// markAndCheck also flushes the whole file, as its write commits.
func markAndCheck(ctx context.Context, db *sql.DB, checkKey func([]byte) error) error {
	var home, verdict string
	if err := db.QueryRowContext(ctx, `SELECT value FROM marks WHERE name = $1`, store.HomeEntry).Scan(&home); err != nil {
		return err
	}
	if home == store.MovedAway {
		return store.ErrMovedAway
	}
	if _, err := db.ExecContext(ctx, setHome, store.RestoredHome()); err != nil {
		return err
	}
	if err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("the copy is damaged, and the database may be too: %s", verdict)
	}
	var wrapped []byte
	if err := db.QueryRowContext(ctx, `SELECT wrapped FROM data_key`).Scan(&wrapped); err != nil {
		return fmt.Errorf("reading the data key: %w", err)
	}
	return checkKey(wrapped)
}

func requireFree(path string) error {
	_, err := os.Lstat(path)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists, and a backup replaces nothing: give a new file's name", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// publish links, which unlike a rename cannot replace a file. Network shares and FAT have no links.
func publish(partial, to string) error {
	if os.Link(partial, to) != nil {
		if err := requireFree(to); err != nil {
			return err
		}
		if err := os.Rename(partial, to); err != nil {
			return err
		}
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	_ = folder.Sync() // not every system can
	return folder.Close()
}
