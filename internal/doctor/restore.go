package doctor

import (
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// restore detects a healthy database that sends nothing, because it is being restored or is not the live side of a
// copy.
func restore(found sqlstore.Inspection) Finding {
	switch {
	case found.HomeEntry == store.MovedAway:
		return CheckRestore.Fail("This SQLite database has been copied to PostgreSQL, and no server starts on it.").
			WithFix("Set ASSENT_DATABASE_URL. To go back to SQLite, run `assent restore begin`.")
	case found.HomeEntry == store.Unfilled:
		return CheckRestore.Fail("A copy into this database did not finish, and no server starts on it.").
			WithFix("Unset ASSENT_DATABASE_URL, and run `assent copy` again.")
	case found.Restored():
		return CheckRestore.Fail("A restore is pending, so nothing is sent or synced.").
			WithFix("`assent restore` says how to finish it.")
	}
	return CheckRestore.Pass("No restore is pending.")
}
