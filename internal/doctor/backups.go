package doctor

import (
	"context"

	"github.com/assent-mail/assent/internal/backup"
)

// CheckBackups is about the folder of [backup].
const CheckBackups Check = "backups"

// backups only warns, since mail and consent go on without them.
func (d Doctor) backups(context.Context) Report {
	dir := d.Config.Backup.Dir
	if dir == "" {
		return nil
	}
	if err := mayWrite(nearestExisting(backup.LogPath(dir))); err != nil {
		return Report{CheckBackups.Warn("This user cannot write backups or the recovery log to %s: %v", dir, err).
			WithFix("Give the folder to the server's user. Under systemd, it must also be in the unit's ReadWritePaths.")}
	}
	return Report{CheckBackups.Pass("%s can be written.", dir)}
}
