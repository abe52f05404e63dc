package storetest

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

func prune(t *testing.T, db store.Store, now, cutoff time.Time, limit int) bool {
	t.Helper()
	more, err := db.Prune(t.Context(), now, cutoff, limit)
	check(t, err)
	return more
}

func attemptsAreFoundByTheirDeadline(t *testing.T, d Database) {
	db, until := d.Store(t), noon.Add(5*tick)
	due := func(ticks int, status attempt.Status, lists ...attempt.Wording) *attempt.Attempt {
		a := with(newSignup("ana@example.org"), func(a *attempt.Attempt) {
			a.ExpiresAt, a.Status, a.Lists = noon.Add(time.Duration(ticks)*tick), status, lists
		})
		insert(t, db, a)
		return a
	}
	weekly := attempt.Wording{List: "weekly"}
	last, first, early := due(5, attempt.Pending, weekly), due(0, attempt.Pending), due(-1, attempt.Pending)
	expired, verified := due(1, attempt.Expired, weekly), due(2, attempt.Consumed)
	due(3, attempt.Consumed, weekly)
	due(6, attempt.Pending)

	got, err := db.OverdueAttempts(t.Context(), noon, until, 10)
	check(t, err)
	wantEqual(t, "overdue", idsOf(got...), idsOf(first, last))
	got, err = db.OverdueAttempts(t.Context(), time.Time{}, until, 2)
	check(t, err)
	wantEqual(t, "the first two of all time", idsOf(got...), idsOf(early, first))
	got, err = db.PrunableAttempts(t.Context(), noon, until, 10)
	check(t, err)
	wantEqual(t, "behind no consent", idsOf(got...), idsOf(first, expired, verified, last))
}

func pruningTakesOnlyWhatHasHadItsTime(t *testing.T, d Database) {
	db, ana := d.Store(t), newSubscriber("ana@example.org")
	insert(t, db, ana, newOptIn(ana, 1), newAction(ana.ID),
		newEvent(ana, store.SignupSkipped), newEvent(ana, store.CodeRefused), newEvent(ana, store.SuppressionAdded), newEvent(ana, store.SuppressionLifted),
		&store.Seen{ID: "first", KeptUntil: noon}, &store.Seen{ID: "second", KeptUntil: noon}, &store.Seen{ID: "third", KeptUntil: noon.Add(tick)})
	left := func() (rows []int) {
		for _, table := range []string{"seen", "events", "inbox", "consent_events", "actions"} {
			rows = append(rows, d.Count(t, table))
		}
		return rows
	}

	wantEqual(t, "more before the time", prune(t, db, noon, noon, 1), false)
	wantEqual(t, "rows before the time", left(), []int{3, 4, 0, 1, 1})
	wantEqual(t, "more after one step", prune(t, db, noon.Add(tick), noon.Add(tick), 1), true)
	wantEqual(t, "rows after one step", left(), []int{2, 3, 0, 1, 1})
	wantEqual(t, "more after the rest", prune(t, db, noon.Add(tick), noon.Add(tick), 5), false)
	wantEqual(t, "rows after the rest", left(), []int{1, 2, 0, 1, 1})

	// Captured mail has no time but the real one in its ID.
	capture(t, db, "ana")
	prune(t, db, noon, time.Now().Add(-time.Hour), 5)
	wantEqual(t, "new mail", d.Count(t, "inbox"), 1)
	prune(t, db, noon, time.Now().Add(time.Hour), 5)
	wantEqual(t, "old mail", d.Count(t, "inbox"), 0)
}
