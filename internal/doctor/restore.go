package doctor

import (
	"context"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres"
	"github.com/assent-mail/assent/internal/store/sqlite"
)

// restore finds a database that is sound, and yet sends nothing: one in the middle of a restore, or the wrong end of a copy.
func (d Doctor) restore(ctx context.Context) Finding {
	switch marked, restored, err := d.readHome(ctx); {
	case err != nil:
		return CheckRestore.Warn("It cannot be told whether a restore is pending: %v", err).WithFix("Run `assent restore`.")
	case marked == store.MovedAway:
		return CheckRestore.Fail("This SQLite database has been copied to PostgreSQL, and no server starts on it.").
			WithFix("Set ASSENT_DATABASE_URL. To go back to SQLite, run `assent restore begin`.")
	case marked == store.Unfilled:
		return CheckRestore.Fail("A copy into this database did not finish, and no server starts on it.").
			WithFix("Unset ASSENT_DATABASE_URL, and run `assent copy` again.")
	case restored != "":
		return CheckRestore.Fail("A restore is pending, so nothing is sent or synced.").WithFix("`assent restore` says how to finish it.")
	}
	return CheckRestore.Pass("No restore is pending.")
}

func (d Doctor) readHome(ctx context.Context) (marked, restored string, err error) {
	open, where := sqlite.Open, d.Config.SQLitePath()
	if d.Config.DatabaseURL != "" {
		open, where = postgres.Open, d.Config.DatabaseURL
	}
	db, err := open(ctx, where)
	if err != nil {
		return "", "", err
	}
	defer db.Close()
	if marked, err = db.Mark(ctx, store.HomeMark); err == nil {
		restored, err = store.RestoredAs(ctx, db)
	}
	return marked, restored, err
}
