package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/database"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// OpenStore opens the database that the settings name, for a server:
// it is migrated and, if it was restored, made safe to serve.
func OpenStore(ctx context.Context, cfg *config.Config) (store.Store, error) {
	found, err := inspectUsable(ctx, cfg)
	if err != nil {
		return nil, err
	}
	db, err := openAndMigrate(ctx, cfg, found)
	if err != nil {
		return nil, err
	}
	if err := secureIfRestored(ctx, cfg, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// openForCommand leaves an upgrade to the server, because an older one may be running, here or on another
// machine. The exception is an older backup that is being restored, for which all servers have been stopped.
func openForCommand(ctx context.Context, cfg *config.Config) (store.Store, error) {
	found, err := inspectUsable(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if found.Outdated() && !found.Restored() {
		return nil, fmt.Errorf("the database has schema version %d, and this Assent needs %d. Only the server upgrades it: "+
			"take a backup, stop every older server, and start this one with assent serve", found.Version, found.Known)
	}
	return openAndMigrate(ctx, cfg, found)
}

func secureIfRestored(ctx context.Context, cfg *config.Config, db store.Store) error {
	if restored, err := store.RestoredAs(ctx, db); restored == "" {
		return err
	}
	tools, err := toolsOn(ctx, cfg, db, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer tools.App.Close()
	if err := tools.Lists.Load(ctx); err != nil {
		return err
	}
	restore, err := tools.Restorer.Status(ctx)
	if err != nil {
		return err
	}
	return tools.Restorer.Secure(ctx, &restore)
}

// BeginRestore flags the database as restored from a backup. It migrates nothing.
func BeginRestore(ctx context.Context, cfg *config.Config) error {
	found, err := inspectUsable(ctx, cfg)
	switch {
	case err != nil && !errors.Is(err, store.ErrMovedAway):
		return err
	case found.Version == 0:
		return errors.New("the database has none of Assent's tables: put the backup in place first, and run this with the server's settings")
	}
	return nameSetting(cfg, database.Of(cfg).MarkRestored(ctx))
}

// inspectUsable refuses a database that cannot be migrated, or that is not the live side of a copy.
func inspectUsable(ctx context.Context, cfg *config.Config) (sqlstore.Inspection, error) {
	found, err := database.Of(cfg).Inspect(ctx)
	switch {
	case err != nil:
		return found, nameSetting(cfg, err)
	case found.Obstacle != nil:
		return found, found.Obstacle
	case found.HomeEntry == store.MovedAway:
		return found, store.ErrMovedAway
	case found.HomeEntry == store.Unfilled:
		return found, store.ErrUnfilled
	}
	return found, nil
}

func openAndMigrate(ctx context.Context, cfg *config.Config, found sqlstore.Inspection) (store.Store, error) {
	if found.Outdated() {
		if err := checkBeforeUpgrade(ctx, cfg, found); err != nil {
			return nil, err
		}
	}
	db, err := database.Of(cfg).Open(ctx)
	if err != nil {
		return nil, nameSetting(cfg, err)
	}
	return db, nil
}

// checkBeforeUpgrade keeps a start that would fail anyway from locking the older release out of its database.
func checkBeforeUpgrade(ctx context.Context, cfg *config.Config, found sqlstore.Inspection) error {
	if found.DataKey != nil && !database.OpensDataKey(cfg, found.DataKey) {
		return errWrongSecretKey
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("ASSENT_LISTEN: %w. The database has not been upgraded: if an older server is running, stop it first", err)
	}
	return listener.Close()
}

// nameSetting says which setting an error of the database is about.
func nameSetting(cfg *config.Config, err error) error {
	switch {
	case err == nil:
		return nil
	case cfg.DatabaseURL != "":
		return fmt.Errorf("ASSENT_DATABASE_URL: %w", err)
	}
	return fmt.Errorf("the SQLite database in ASSENT_DATA_DIR: %w", err)
}

var errWrongSecretKey = errors.New("ASSENT_SECRET_KEY is not the secret key that this database was set up with. " +
	"Give that key (if it was generated, it is secret.key in the data folder), or change keys by starting once with \"new,old\"")

// openKeys refuses a wrong secret key at startup, before it seals mail that the right key cannot open.
func openKeys(ctx context.Context, cfg *config.Config, db store.Keyring, log *slog.Logger) (*secret.Keys, error) {
	wrapped, err := db.DataKey(ctx, secret.NewDataKey(cfg.SecretKeys[0]))
	if err != nil {
		return nil, err
	}
	keys, rewrapped, err := secret.OpenDataKey(wrapped, cfg.SecretKeys)
	if err != nil {
		return nil, errWrongSecretKey
	}
	if rewrapped != nil {
		if err := db.RewrapDataKey(ctx, rewrapped); err != nil {
			return nil, err
		}
		log.Info("the secret key has been changed; keep the old one only for backups made before now")
	}
	return keys, nil
}
