// Package backup takes SQLite's backups, once or on a schedule, and keeps the recovery log in a file beside them.
package backup

import (
	"context"
	"errors"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/store/sqlite"
)

// Take writes a checked backup to a new file, and returns the secret key that opens it.
func Take(ctx context.Context, cfg *config.Config, file string) (Key, error) {
	key := Key{cfg: cfg}
	err := sqlite.Backup(ctx, cfg.SQLitePath(), file, func(wrapped []byte) error {
		key.wrapped = wrapped
		if !key.Matches(cfg.SecretKeys) {
			return errors.New("the secret key in the settings does not open this database: run this with the server's settings")
		}
		return nil
	})
	return key, err
}
