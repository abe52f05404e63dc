package server

import (
	"context"
	"errors"
	"log/slog"
	stdsync "sync"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// Tools are the server's commands, for a process that does not serve. They work beside one that does.
type Tools struct {
	*app.App
	// A provider's syncer is nil unless a list is synced there. Syncers has those that are not nil.
	ResendSyncer   *resendsync.Syncer
	ListmonkSyncer *listmonksync.Syncer
	Syncers        []sync.Syncer

	db  store.Store
	log *slog.Logger
	// scrubAtOpen is the value of store.ScrubEntry at the start. It changes when the command erases somebody.
	scrubAtOpen string
	// stopWatching ends the watch on the lists, and waits for it.
	stopWatching func()
}

// OpenTools opens the database that the settings name.
func OpenTools(ctx context.Context, cfg *config.Config, version string, log *slog.Logger) (*Tools, error) {
	tools, err := OpenForRepair(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	if err := tools.Lists.Load(ctx); err != nil {
		return nil, errors.Join(err, tools.Close())
	}
	tools.watchLists(ctx)
	if cfg.SyncsToResend(tools.Lists.Current()) {
		tools.ResendSyncer = resendsync.New(tools.Contacts, tools.db, NewToolClient(cfg, version), log)
		tools.Syncers = append(tools.Syncers, tools.ResendSyncer)
	}
	if cfg.SyncsToListmonk(tools.Lists.Current()) {
		tools.ListmonkSyncer = listmonksync.New(tools.Members, tools.db, listmonk.New(listmonkOptions(cfg, version)), log)
		tools.Syncers = append(tools.Syncers, tools.ListmonkSyncer)
	}
	return tools, nil
}

// watchLists is for a long command. An import must queue syncs for a list that is connected while it runs.
func (t *Tools) watchLists(ctx context.Context) {
	watching, stop := context.WithCancel(ctx)
	var watcher stdsync.WaitGroup
	watcher.Go(func() { t.Lists.Watch(watching) })
	t.stopWatching = func() {
		stop()
		watcher.Wait()
	}
}

// OpenForRepair is OpenTools without the stored lists, which may be what needs the repair.
func OpenForRepair(ctx context.Context, cfg *config.Config, log *slog.Logger) (*Tools, error) {
	ctx = audit.Without(ctx)
	db, err := openForCommand(ctx, cfg)
	if err != nil {
		return nil, err
	}
	tools, err := toolsOn(ctx, cfg, db, log)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return tools, nil
}

// StoreAuditLine is for a command that also works on the database of an older release, and so cannot open the tools.
// Such a database has no place for the line, and is left as it is.
func StoreAuditLine(ctx context.Context, cfg *config.Config) error {
	found, err := inspectUsable(ctx, cfg)
	if err != nil || found.Outdated() {
		return err
	}
	db, err := openAndMigrate(audit.Without(ctx), cfg, found)
	if err != nil {
		return err
	}
	return errors.Join(db.StoreAuditLine(ctx), db.Close())
}

func toolsOn(ctx context.Context, cfg *config.Config, db store.Store, log *slog.Logger) (*Tools, error) {
	keys, err := openKeys(ctx, cfg, db, log)
	if err != nil {
		return nil, err
	}
	scrub, err := db.Entry(ctx, store.ScrubEntry)
	if err != nil {
		return nil, err
	}
	commands := app.New(db, keys, appSettings(cfg, cfg.OriginFor(nil)), log)
	keepRecoveryLog(commands, cfg, log)
	return &Tools{App: commands, db: db, log: log, scrubAtOpen: scrub, stopWatching: func() {}}, nil
}

// Close scrubs the data that the command erased from the database's files, and closes the database.
func (t *Tools) Close() error {
	t.stopWatching()
	t.App.Close()
	ctx := context.Background()
	scrub, err := t.db.Entry(ctx, store.ScrubEntry)
	if err == nil && scrub != t.scrubAtOpen {
		finishScrub(ctx, t.db, t.log)
	}
	if file := t.RecoveryLog.File; file != nil {
		err = errors.Join(err, file.Flush())
	}
	return errors.Join(err, t.db.Close())
}

// Job returns nil for a job that is done.
func (t *Tools) Job(ctx context.Context, id uuid.UUID) (*store.Job, error) {
	job, err := t.db.Job(ctx, id)
	return job, store.UnlessNotFound(err)
}
