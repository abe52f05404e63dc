package doctor

import (
	"context"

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
		return restorePending()
	}
	return CheckRestore.Pass("No restore is pending.")
}

// restoreOfServer repeats that check for a running server, because a server may start before its restore is finished.
func (d Doctor) restoreOfServer(ctx context.Context) Report {
	if d.Entries == nil {
		return nil
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	switch restored, err := store.RestoredAs(ctx, d.Entries); {
	case err != nil:
		return Report{CheckRestore.Skip("The database cannot be read: %v", err)}
	case restored != "":
		return Report{restorePending()}
	}
	return nil
}

func restorePending() Finding {
	return CheckRestore.Fail("A restore is pending, so nothing is sent or synced.").
		WithFix("`assent restore` says how to finish it.")
}
