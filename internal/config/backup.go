package config

import "time"

// minBackupInterval is short enough for tests to use. A backup's name has its time in whole seconds.
const minBackupInterval = time.Second

// Backup is the schedule of SQLite's backups.
type Backup struct {
	// Dir holds the backups and the recovery log. It is empty if neither is written.
	Dir   string
	Every time.Duration
	Keep  int
}

// SchedulesBackups reports whether the server backs its database up.
func (c *Config) SchedulesBackups() bool { return c.Backup.Dir != "" && c.DatabaseURL == "" }

func readBackup(t *table, backup *Backup) {
	if t.values != nil {
		t.require("dir")
	}
	t.path("dir", &backup.Dir)
	t.duration("every", &backup.Every, minBackupInterval)
	given := t.count("keep", &backup.Keep)
	if given && backup.Keep == 0 {
		t.refuse("keep", "must be 1 or more; to take no backups, remove [backup]")
	}
	if loader := t.file.loader; backup.Dir != "" && loader.env.hasSecret(varDatabaseURL) {
		loader.warn(t.file.path+": [backup]", "only the recovery log is written there; back PostgreSQL up with pg_dump")
	}
}
