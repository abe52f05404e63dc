package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres"
	"github.com/assent-mail/assent/internal/store/sqlite"
)

// OpenStore opens the database that the settings name, for a server: it is migrated and, if it was restored, made safe to serve.
func OpenStore(ctx context.Context, cfg *config.Config) (store.Store, error) {
	db, err := openUsable(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := secureIfRestored(ctx, cfg, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func secureIfRestored(ctx context.Context, cfg *config.Config, db store.Store) error {
	if restored, err := store.RestoredAs(ctx, db); restored == "" {
		return err
	}
	tools, err := toolsOn(ctx, cfg, db, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer tools.Service.Close()
	restore, err := tools.Service.Restore(ctx)
	if err != nil {
		return err
	}
	return tools.Service.SecureRestore(ctx, &restore)
}

// BeginRestore marks the database as one that was brought back.
func BeginRestore(ctx context.Context, cfg *config.Config) error {
	db, err := openDatabase(ctx, cfg)
	if err != nil {
		return err
	}
	if err = checkUsable(ctx, db); err == nil || errors.Is(err, store.ErrMovedAway) {
		err = db.SetMark(ctx, store.HomeMark, store.RestoredHome())
	}
	return errors.Join(err, db.Close())
}

func openUsable(ctx context.Context, cfg *config.Config) (store.Store, error) {
	db, err := openDatabase(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := checkUsable(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// checkUsable refuses the end of a copy that is not the live one.
func checkUsable(ctx context.Context, db store.Marks) error {
	switch marked, err := db.Mark(ctx, store.HomeMark); marked {
	case store.MovedAway:
		return store.ErrMovedAway
	case store.Unfilled:
		return store.ErrUnfilled
	default:
		return err
	}
}

func openDatabase(ctx context.Context, cfg *config.Config) (store.Store, error) {
	if cfg.DatabaseURL != "" {
		db, err := postgres.Open(ctx, cfg.DatabaseURL)
		if err != nil {
			return nil, fmt.Errorf("ASSENT_DATABASE_URL: %w", err)
		}
		return db, nil
	}
	db, err := sqlite.Open(ctx, cfg.SQLitePath())
	if err != nil {
		return nil, fmt.Errorf("the SQLite database in ASSENT_DATA_DIR: %w", err)
	}
	return db, nil
}

// openKeys refuses the wrong secret key now, before it makes a pile of mail that cannot be opened.
func openKeys(ctx context.Context, cfg *config.Config, db store.Keyring, log *slog.Logger) (*secret.Keys, error) {
	wrapped, err := db.DataKey(ctx, secret.NewDataKey(cfg.SecretKeys[0]))
	if err != nil {
		return nil, err
	}
	keys, rewrapped, err := secret.OpenDataKey(wrapped, cfg.SecretKeys)
	if err != nil {
		return nil, errors.New("ASSENT_SECRET_KEY is not the secret key that this database was set up with. " +
			"Give that key (if it was generated, it is secret.key in the data folder), or change keys by starting once with \"new,old\"")
	}
	if rewrapped != nil {
		if err := db.RewrapDataKey(ctx, rewrapped); err != nil {
			return nil, err
		}
		log.Info("the secret key has been changed; keep the old one only for backups made before now")
	}
	return keys, nil
}
