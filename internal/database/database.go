// Package database finds the database that the settings name, for the server, its commands and the doctor.
package database

import (
	"context"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store/postgres"
	"github.com/assent-mail/assent/internal/store/sqlite"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// Database is a SQLite or PostgreSQL database that has not been opened yet. Only Open migrates it.
type Database interface {
	Inspect(context.Context) (sqlstore.Inspection, error)
	MarkRestored(context.Context) error
	Open(context.Context) (*sqlstore.Store, error)
}

// Of is the database that a server with these settings uses.
func Of(cfg *config.Config) Database {
	if cfg.DatabaseURL != "" {
		return Postgres(cfg, cfg.DatabaseURL)
	}
	return sqliteFile(cfg.SQLitePath())
}

// Postgres is this product's schema in the database at a URL.
func Postgres(cfg *config.Config, url string) postgres.Database {
	return postgres.Database{
		URL: url, Schema: cfg.DatabaseSchema, DefaultSchema: cfg.DatabaseSchema == config.DefaultSchema,
		OpensDataKey: func(wrapped []byte) bool { return OpensDataKey(cfg, wrapped) },
	}
}

// OpensDataKey reports whether one of the secret keys opens a wrapped data key.
func OpensDataKey(cfg *config.Config, wrapped []byte) bool {
	_, _, err := secret.OpenDataKey(wrapped, cfg.SecretKeys)
	return err == nil
}

type sqliteFile string

func (path sqliteFile) Inspect(ctx context.Context) (sqlstore.Inspection, error) {
	return sqlite.Inspect(ctx, string(path))
}

func (path sqliteFile) MarkRestored(ctx context.Context) error {
	return sqlite.MarkRestored(ctx, string(path))
}

func (path sqliteFile) Open(ctx context.Context) (*sqlstore.Store, error) {
	return sqlite.Open(ctx, string(path))
}
