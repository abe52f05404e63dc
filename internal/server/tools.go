package server

import (
	"context"
	"errors"
	"log/slog"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/projection"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/store"
)

// Tools are the server's commands, for a process that does not serve. They work beside one that does.
type Tools struct {
	Service *service.Service
	// Projection is nil unless a list is synced.
	Projection *projection.Projection

	db store.Store
}

// OpenTools opens the database that the settings name.
func OpenTools(ctx context.Context, cfg *config.Config, version string, log *slog.Logger) (*Tools, error) {
	db, err := openForCommand(ctx, cfg)
	if err != nil {
		return nil, err
	}
	tools, err := toolsOn(ctx, cfg, db, log)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if cfg.Syncs() {
		tools.Projection = projection.New(tools.Service, db, NewToolClient(cfg, version), log)
	}
	return tools, nil
}

func toolsOn(ctx context.Context, cfg *config.Config, db store.Store, log *slog.Logger) (*Tools, error) {
	keys, err := openKeys(ctx, cfg, db, log)
	if err != nil {
		return nil, err
	}
	return &Tools{Service: service.New(db, keys, serviceSettings(cfg, cfg.OriginFor(nil)), log), db: db}, nil
}

// Close closes the database.
func (t *Tools) Close() error {
	t.Service.Close()
	return t.db.Close()
}
