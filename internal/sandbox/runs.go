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
	// deletionsPerStep keeps a step short, as each deletion takes two transactions.
	deletionsPerStep = 20
)

func (s *Runs) label(id string) string { return s.Keys.Fingerprint("@test run " + id) }

// Open opens a run, or returns the open one with this ID. Each argument may be zero.
func (s *Runs) Open(ctx context.Context, id string, budget int, lifetime time.Duration) (*Run, error) {
	id = cmp.Or(id, store.NewID().String())
	budget, lifetime = cmp.Or(budget, defaultTestBudget), cmp.Or(lifetime, defaultTestLifetime)
	if run, err := s.ByID(ctx, id); !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	open, err := s.Store.EntriesUnder(ctx, testRunPrefix)
	switch {
	case err != nil:
		return nil, err
	case len(open) >= mostTestRuns:
		return nil, input.Invalid("id",
			fmt.Sprintf("%d test runs are open, which is the most. Delete some, or let them expire.", mostTestRuns))
	}
	label := s.label(id)
	for {
		run, err := txn.Run(ctx, s.Commits, txn.Entries(testRunPrefix+label), func(tx *txn.Tx) (*Run, error) {
			run := txn.Entry[Run](tx, testRunPrefix+label)
			if run.ID == "" {
				*run = Run{ID: id, Label: label, Budget: budget, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(lifetime)}
			}
			if run.hasEnded(tx.Now) {
				return nil, nil
			}
			return new(*run), nil
		})
		if err != nil || run != nil {
			return run, err
		}
		// An earlier run with this ID has ended, and the new one must not inherit its data.
		_, err = s.deleteIf(ctx, label, (*Run).hasEnded)
		if store.UnlessNotFound(err) != nil {
			return nil, err
		}
	}
}

// ByID reads a run that is open.
func (s *Runs) ByID(ctx context.Context, id string) (*Run, error) {
	var run Run
	err := s.Commits.LoadEntry(ctx, testRunPrefix+s.label(id), &run)
	if err != nil || run.hasEnded(s.Commits.Now()) {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	return &run, nil
}

// Delete removes a run with all its data, and returns it as it was.
func (s *Runs) Delete(ctx context.Context, id string) (*Run, error) {
	return s.deleteIf(ctx, s.label(id), func(*Run, time.Time) bool { return true })
}

func (s *Runs) deleteIf(ctx context.Context, label string, isDue func(*Run, time.Time) bool) (*Run, error) {
	name := testRunPrefix + label
	// The run is ended first, so that it gains no address between this transaction and the next.
	run, err := txn.Run(ctx, s.Commits, txn.Entries(name), func(tx *txn.Tx) (*Run, error) {
		stored := txn.Entry[Run](tx, name)
		if stored.ID == "" || !isDue(stored, tx.Now) {
			return nil, store.ErrNotFound
		}
		before := *stored
		stored.ExpiresAt = time.Time{}
		return &before, nil
	})
	if err != nil {
		return nil, err
	}
	return run, s.erase(ctx, run)
}

func (s *Runs) erase(ctx context.Context, run *Run) error {
	name := testRunPrefix + run.Label
	scope, erase := txn.Entries(name), store.Erase{}
	for _, key := range run.Addresses {
		of := address.FromKey(key)
		attempts, err := s.Store.AttemptsOfAddress(ctx, of)
		if err != nil {
			return err
		}
		// With these locks, a mail that is being captured is either deleted here or finds its attempt gone.
		scope.Add(txn.Subscriber(of), txn.Attempts(attempts...).LocksOnly())
		erase.Addresses = append(erase.Addresses, of)
		erase.Recipients = append(erase.Recipients, s.Keys.Fingerprint(key))
	}
	return s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
		if !txn.Entry[Run](tx, name).CreatedAt.Equal(run.CreatedAt) { // Another caller has deleted it.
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

// DeleteExpired deletes the runs that have ended and that nobody deleted.
func (s *Runs) DeleteExpired(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	entries, err := s.Store.EntriesUnder(ctx, testRunPrefix)
	ended := 0
	var damaged error
	for i := 0; i < len(entries) && ended < deletionsPerStep && err == nil; i++ {
		var run Run
		if err := txn.DecodeEntry(entries[i], &run); err != nil { // The other runs must still be deleted.
			damaged = err
			continue
		}
		if run.hasEnded(s.Commits.Now()) {
			_, err = s.deleteIf(ctx, run.Label, (*Run).hasEnded)
			ended, err = ended+1, store.UnlessNotFound(err)
		}
	}
	return ended == deletionsPerStep, cmp.Or(err, damaged)
}
