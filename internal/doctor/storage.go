package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent-mail/assent/internal/database"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store/sqlite"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const folderFix = "Run this as the server's user, and let that user write to ASSENT_DATA_DIR and its files."

// Storage checks the database, its schema and the secret key, as a start would find them. It neither migrates nor
// rewraps the data key: either could break a server that is running with an older binary or key.
func (d Doctor) Storage(ctx context.Context) Report {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	opens, found := d.inspect(ctx)
	if found == nil {
		const why = "There is no database to read."
		return Report{opens, CheckMigrations.Skip(why), CheckSecretKey.Skip(why)}
	}
	report := Report{opens, migrations(*found), secretKey(found.DataKey, d.Config.SecretKeys)}
	if found.Version > 0 {
		report = append(report, restore(*found))
	}
	for _, name := range found.DamagedEntries {
		report = append(report,
			CheckEntries.Fail("The stored entry %q cannot be decoded, so whatever needs it has stopped.", name).
				WithFix("Correct or reset it: see `assent repair --help`."))
	}
	d.snapshot, _ = d.Config.File.Snapshot(found.Lists) // If they are damaged, that has just been reported.
	return append(report, d.versions(found.Wordings)...)
}

func (d Doctor) inspect(ctx context.Context) (Finding, *sqlstore.Inspection) {
	if d.Config.DatabaseURL != "" {
		return d.inspectPostgres(ctx)
	}
	return d.inspectSQLite(ctx)
}

func (d Doctor) inspectPostgres(ctx context.Context) (Finding, *sqlstore.Inspection) {
	found, err := database.Of(d.Config).Inspect(ctx)
	switch {
	case err != nil:
		return CheckDatabase.Fail("PostgreSQL cannot be read: %v", err).
			WithFix("Check that it is up, and the host, database, user and password in ASSENT_DATABASE_URL."), nil
	case found.ReadOnly:
		return CheckDatabase.Fail("PostgreSQL takes no writes.").
			WithFix("Point ASSENT_DATABASE_URL at the primary, and turn default_transaction_read_only off."), &found
	}
	return CheckDatabase.Pass("PostgreSQL answers."), &found
}

func (d Doctor) inspectSQLite(ctx context.Context) (Finding, *sqlstore.Inspection) {
	path := d.Config.SQLitePath()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if folder := nearestExisting(path); mayWrite(folder) != nil {
			return CheckDatabase.Fail("There is no database at %s, and this user cannot make one in %s.",
				path, folder).WithFix(folderFix), nil
		}
		return CheckDatabase.Warn("There is no database at %s yet.", path).
			WithFix("`assent serve` makes it. If a server has run already, run this with its settings, in its folder. " +
				"With the Debian package, run `sudo assentctl doctor`."), nil
	}
	found, err := sqlite.Inspect(ctx, path)
	if err != nil {
		return CheckDatabase.Fail("%s cannot be read: %v", path, err).
			WithFix("Run this as the server's user. If the file is damaged, restore a backup."), nil
	}
	if mayWrite(path) != nil || mayWrite(d.Config.DataDir) != nil {
		return CheckDatabase.Fail("This user cannot write to %s or its folder.", path).WithFix(folderFix), &found
	}
	return CheckDatabase.Pass("SQLite at %s opens.", path), &found
}

func nearestExisting(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(path); err == nil || parent == path {
			return path
		}
		path = parent
	}
}

func migrations(found sqlstore.Inspection) Finding {
	switch {
	case found.Obstacle != nil:
		return CheckMigrations.Fail("%s", found.Obstacle.Cause).WithFix("%s", found.Obstacle.Fix)
	case found.Version == found.Known:
		return CheckMigrations.Pass("The schema is up to date, at version %d.", found.Version)
	case found.Version == 0:
		return CheckMigrations.Warn("The database has none of Assent's tables yet.").
			WithFix("`assent serve` makes them. If a server has run already, run this with its settings.")
	}
	return CheckMigrations.Warn("The schema is at version %d, and `assent serve` will migrate it to %d.",
		found.Version, found.Known).
		WithFix("Take a backup and stop every older server first: none can run on the result.")
}

func secretKey(wrapped []byte, secretKeys []string) Finding {
	if wrapped == nil {
		return CheckSecretKey.Skip("The database is bound to a key at the first start.")
	}
	_, rewrapped, err := secret.OpenDataKey(wrapped, secretKeys)
	switch {
	case err != nil:
		return CheckSecretKey.Fail("The secret key is not the one that this database was set up with.").
			WithFix(`Give that key in ASSENT_SECRET_KEY (if it was generated, it is secret.key in the data folder), or change keys with "new,old".`)
	case rewrapped != nil:
		return CheckSecretKey.Warn("Only an old key opens the database: the change of keys is not finished.").
			WithFix("Start the server once with both keys, and keep the old one until then.")
	case len(secretKeys) > 1:
		return CheckSecretKey.Warn("The first key opens the database, and the old one is still set.").
			WithFix("Take it out of ASSENT_SECRET_KEY, and keep a copy for as long as you keep backups from before the change.")
	}
	return CheckSecretKey.Pass("The secret key opens the database.")
}
