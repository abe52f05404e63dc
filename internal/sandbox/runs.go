package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	defaultTestBudget, defaultTestLifetime = 10, time.Hour
	mostTestRuns                           = 1000
	// testRunsPerChore keeps a step short, as each deletion takes two transactions.
	testRunsPerChore = 20
)

func (s *Runs) testRunLabel(id string) string { return s.Keys.Fingerprint("@test run " + id) }

// Open opens a run, or returns the open one with this ID. Each argument may be zero.
func (s *Runs) Open(ctx context.Context, id string, budget int, lifetime time.Duration) (*Run, error) {
	id, budget, lifetime = cmp.Or(id, store.NewID().String()), cmp.Or(budget, defaultTestBudget), cmp.Or(lifetime, defaultTestLifetime)
	if run, err := s.ByID(ctx, id); !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	open, err := s.Store.EntriesUnder(ctx, testRunPrefix)
	if err == nil && len(open) >= mostTestRuns {
		err = input.Invalid("id", fmt.Sprintf("%d test runs are open, which is the most. Delete some, or let them expire.", mostTestRuns))
	}
	for runLabel := s.testRunLabel(id); err == nil; {
		var opened Run
		var ended bool
		err = s.Commits.Do(ctx, txn.Entries(testRunPrefix+runLabel), func(tx *txn.Tx) {
			run := txn.Entry[Run](tx, testRunPrefix+runLabel)
			if run.ID == "" {
				*run = Run{ID: id, Label: runLabel, Budget: budget, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(lifetime)}
			}
			opened, ended = *run, run.hasEnded(tx.Now)
		})
		if err == nil && !ended {
			return &opened, nil
		}
		if err == nil { // an earlier run with this ID must not leave it its data
			_, err = s.deleteTestRun(ctx, runLabel, (*Run).hasEnded)
			err = store.UnlessNotFound(err)
		}
	}
	return nil, err
}

// ByID reads one that is open.
func (s *Runs) ByID(ctx context.Context, id string) (*Run, error) {
	var run Run
	if err := s.Commits.LoadEntry(ctx, testRunPrefix+s.testRunLabel(id), &run); err != nil || run.hasEnded(s.Commits.Now()) {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	return &run, nil
}

// Delete removes a run with all its data, and returns it as it was.
func (s *Runs) Delete(ctx context.Context, id string) (*Run, error) {
	return s.deleteTestRun(ctx, s.testRunLabel(id), func(*Run, time.Time) bool { return true })
}

func (s *Runs) deleteTestRun(ctx context.Context, runLabel string, isDue func(*Run, time.Time) bool) (*Run, error) {
	name := testRunPrefix + runLabel
	var run Run
	// Closed first, it gains no address or user between this transaction and the next.
	err := s.Commits.Do(ctx, txn.Entries(name), func(tx *txn.Tx) {
		stored := txn.Entry[Run](tx, name)
		if run = (Run{}); stored.ID != "" && isDue(stored, tx.Now) {
			run, stored.ExpiresAt = *stored, time.Time{}
		}
	})
	if err != nil || run.ID == "" {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	return &run, s.eraseTestRun(ctx, &run)
}

func (s *Runs) eraseTestRun(ctx context.Context, run *Run) error {
	name := testRunPrefix + run.Label
	scope, erase := txn.Entries(name), store.Erase{}
	for _, key := range run.Addresses {
		of := address.FromKey(key)
		attempts, err := s.Store.AttemptsOfAddress(ctx, of)
		if err != nil {
			return err
		}
		// With its attempt's lock, a mail that is captured just now is either deleted here or sees that the attempt is gone.
		scope.Add(txn.Subscriber(of))
		scope.Add(txn.Attempts(attempts...).LocksOnly())
		erase.Addresses, erase.Recipients = append(erase.Addresses, of), append(erase.Recipients, s.Keys.Fingerprint(key))
	}
	return s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
		if !txn.Entry[Run](tx, name).CreatedAt.Equal(run.CreatedAt) { // another caller was quicker
			return
		}
		*tx.Erase() = erase
		tx.SetKept(store.KeepNothing)
		for _, subscriber := range tx.Subscribers() {
			tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)
		}
		tx.Erase().Ledgers = tx.Erase().Subscribers
		tx.DeleteEntries(name)
	})
}

// DeleteExpired deletes those that were forgotten.
func (s *Runs) DeleteExpired(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	marks, err := s.Store.EntriesUnder(ctx, testRunPrefix)
	ended := 0
	var damaged error
	for i := 0; i < len(marks) && ended < testRunsPerChore && err == nil; i++ {
		var run Run
		if err := txn.DecodeEntry(marks[i], &run); err != nil { // the other runs still end
			damaged = err
			continue
		}
		if run.hasEnded(s.Commits.Now()) {
			_, err = s.deleteTestRun(ctx, run.Label, (*Run).hasEnded)
			ended, err = ended+1, store.UnlessNotFound(err)
		}
	}
	return ended == testRunsPerChore, cmp.Or(err, damaged)
}
