package harness

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// seedSQLite gives a new deployment a copy of an empty, migrated database. Running the
// migrations for each of hundreds of servers would take a fifth of the tests' time.
func (d *Deployment) seedSQLite(t testing.TB) {
	t.Helper()
	folder := d.Env["ASSENT_DATA_DIR"]
	if _, err := os.Stat(folder); d.Env["ASSENT_DATABASE_URL"] != "" || !errors.Is(err, fs.ErrNotExist) {
		return
	}
	file, err := migratedSQLite()
	expect.NoError(t, err)
	expect.NoError(t, os.MkdirAll(folder, 0o700))
	expect.NoError(t, os.WriteFile(filepath.Join(folder, "assent.db"), file, 0o600))
}

var migratedSQLite = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "assent-seed")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := migrate(map[string]string{"ASSENT_DATA_DIR": folder}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(folder, "assent.db"))
})

var migratedPostgres = &pgtest.Template{Fill: func(databaseURL string) error {
	return migrate(map[string]string{
		"ASSENT_DATABASE_URL": databaseURL, "ASSENT_SECRET_KEY": SecretKey, "ASSENT_API_KEY": APIKey,
	})
}}

func migrate(env map[string]string) error {
	cfg, err := config.Load(env)
	if err != nil {
		return err
	}
	db, err := server.OpenStore(context.Background(), cfg)
	if err != nil {
		return err
	}
	return db.Close()
}
