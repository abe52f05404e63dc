package server

import (
	"log/slog"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
)

// keepRecoveryLog has the app write its recovery records beside the backups too. It returns nil without [backup].
func keepRecoveryLog(commands *app.App, cfg *config.Config, log *slog.Logger) *backup.LogFile {
	if cfg.Backup.Dir == "" {
		return nil
	}
	file := &backup.LogFile{Dir: cfg.Backup.Dir, Log: log}
	commands.RecoveryLog.File = file
	return file
}

// scheduleBackups adds a worker. Like the others it waits for a pending restore, so no backup of a half-restored
// database pushes a good one out.
func (s *Server) scheduleBackups() {
	file := keepRecoveryLog(s.app, s.config, s.log)
	if file == nil {
		return
	}
	s.backups = &backup.Schedule{
		Config: s.config, DatabaseID: s.keys.Fingerprint("@backups")[:8], LogFile: file,
		Checkpoint: s.app.Restorer.Checkpoint, Now: s.db.Now, Log: s.log,
	}
	s.workers = append(s.workers, s.backups.Run)
}
