package transfer_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

// slowAtTheStart is a database whose clock is 20 seconds slow as an import starts, and right again for its rows.
type slowAtTheStart struct{ store.Store }

func (s slowAtTheStart) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	return s.Store.Transact(ctx, scope, func(state *store.State) error {
		if slices.ContainsFunc(scope.Entries, func(name string) bool { return strings.HasPrefix(name, store.ImportEntryPrefix) }) {
			state.Now = state.Now.Add(-20 * time.Second)
		}
		return decide(state)
	})
}

func TestAnOptOutWinsIfTheClockMovesDuringItsImport(t *testing.T) {
	s := harness.Deploy(t, harness.SQLite, harness.Local(config)).
		StartWithStore(t, func(db store.Store) store.Store { return slowAtTheStart{db} })
	const file = "email,status\nana@example.org,unsubscribed\n"
	join(t, s, ana, "weekly")
	expect.Equal(t, "the import", imports(t, s, intoWeekly, file), counts{"unsubscribed": 1})

	join(t, s, ana, "weekly")
	imports(t, s, intoWeekly, file)
	expect.Equal(t, "after coming back and a second run", eligibility(t, s, "weekly", ana), "confirmed")
}

func TestAnImportUnderAFastClockIsRedated(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		const file = "email,status\nana@example.org,unsubscribed\n"
		s.Clock.Advance(time.Hour)
		imports(t, s, intoWeekly, file)
		firstRun := func() string {
			entries, err := s.Store.EntriesUnder(t.Context(), store.ImportEntryPrefix)
			expect.Equal(t, "error", err, nil)
			return entries[0].Value
		}
		misdated := firstRun()
		s.Clock.Advance(-time.Hour)
		harness.Eventually(t, "the import is redated", func() bool { return firstRun() != misdated })

		join(t, s, ana, "weekly")
		s.Clock.Advance(3 * time.Hour)
		expect.Equal(t, "a second run", imports(t, s, intoWeekly, file), counts{"outdated": 1})
	})
}
