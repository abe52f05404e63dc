package storetest

import (
	"errors"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// headStart lets another goroutine reach the database and wait there. If it is
// too short a test proves less, but does not fail.
const headStart = 150 * time.Millisecond

// wantRollback makes one change of each kind in a transaction that spoil brings down.
func wantRollback(t *testing.T, d Database, spoil func(*store.State) error) error {
	db := d.Store(t)
	ana, signup, job := newSubscriber("ana@example.org", "weekly"), newSignup("ana@example.org"), newJob(noon)
	insert(t, db, ana, signup, job)

	scope := store.Scope{Locks: []string{"ana"}, Subscribers: []string{ana.Address.Key}, Attempts: idsOf(signup)}
	failure := db.Transact(t.Context(), &scope, func(state *store.State) error {
		state.Subscribers[ana.Address.Key].FirstName = "Ana"
		state.Attempts[signup.ID].End(attempt.Replaced, noon)
		state.Finished = idsOf(job)
		adding(newSubscriber("ben@example.org", "weekly"), newSignup("ben@example.org"), newJob(noon), newOptIn(ana, 1))(state)
		return spoil(state)
	})

	wantStored(t, db, ana, signup, job)
	for table, want := range map[string]int{"subscribers": 1, "subscriptions": 1, "attempts": 1, "jobs": 1, "consent_events": 0, "events": 0} {
		wantEqual(t, "rows in "+table, d.Count(t, table), want)
	}
	commit(t, d.Store(t), scope, adding(newJob(noon))) // the lock was let go
	return failure
}

func aRefusedDecisionWritesNothing(t *testing.T, d Database) {
	refusal := errors.New("no")
	err := wantRollback(t, d, func(*store.State) error { return refusal })
	wantRefusal(t, "the transaction", err)
	if !errors.Is(err, refusal) {
		t.Errorf("got %v, want the decision's own error", err)
	}
}

func aRefusedRowTakesTheRestWithIt(t *testing.T, d Database) {
	wantRefusal(t, "the transaction", wantRollback(t, d, func(state *store.State) error {
		twice := newEvent(newSubscriber("cy@example.org"), store.CodeRefused) // events are written last
		adding(twice, twice)(state)
		return nil
	}))
}

// meanwhile runs other during a transaction, which commits after other's head start.
func meanwhile(t *testing.T, db store.Store, scope store.Scope, change func(*store.State), other func() error) {
	t.Helper()
	ended := make(chan error, 1)
	commit(t, db, scope, func(state *store.State) {
		go func() { ended <- other() }()
		time.Sleep(headStart)
		change(state)
	})
	check(t, <-ended)
}

func aWaiterSeesTheHoldersWorkAndALaterTime(t *testing.T, d Database) {
	holder, waiter := d.Store(t), d.Store(t)
	ana := newSubscriber("ana@example.org")
	scope := store.Scope{Locks: []string{"ana"}, Subscribers: []string{ana.Address.Key}}

	var stillHeld time.Time
	var seen *store.State
	meanwhile(t, holder, scope, func(state *store.State) {
		adding(ana)(state)
		stillHeld = holder.Now().Truncate(tick)
	}, func() error {
		return transact(t, waiter, scope, func(state *store.State) { seen = state })
	})

	wantEqual(t, "what the waiter loaded", seen.Subscribers[ana.Address.Key], ana)
	if seen.Now.Before(stillHeld) {
		t.Errorf("the waiter's time is %v, but the lock was still held at %v", seen.Now, stillHeld)
	}
}

func locksInAnyOrderLoseNoUpdate(t *testing.T, d Database) {
	const writers, turns = 4, 10
	handles := []store.Store{d.Store(t), d.Store(t)}
	ana := newSubscriber("ana@example.org")
	insert(t, handles[0], ana)

	orders := [writers][]string{{"a", "b", "c"}, {"c", "b", "a"}, {"b", "c", "a", "b"}, {"a", "c", "b"}}
	together(t, writers, func(i int) (err error) {
		scope := store.Scope{Locks: orders[i], Subscribers: []string{ana.Address.Key}}
		for range turns {
			err = errors.Join(err, transact(t, handles[i%2], scope, func(state *store.State) { state.Subscribers[ana.Address.Key].LedgerLength++ }))
		}
		return err
	})
	after, err := handles[0].SubscriberByID(t.Context(), ana.ID)
	check(t, err)
	wantEqual(t, "the count", after.LedgerLength, writers*turns)
}

// A command may load a record that it does not lock, so writing that back would undo another's work.
func anUnchangedRecordIsNotWritten(t *testing.T, d Database) {
	reader, writer := d.Store(t), d.Store(t)
	signup := newSignup("ana@example.org")
	insert(t, reader, signup)

	scope := store.Scope{Attempts: idsOf(signup)}
	meanwhile(t, reader, scope, adding(newJob(noon)), func() error {
		return transact(t, writer, scope, func(state *store.State) { state.Attempts[signup.ID].CodeTries = 3 })
	})
	wantEqual(t, "the tries", load(t, reader, scope).Attempts[signup.ID].CodeTries, 3)
}
