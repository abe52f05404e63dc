package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
)

const (
	defaultTestBudget, defaultTestLifetime = 10, time.Hour
	mostTestRuns                           = 1000
	// testRunsPerChore keeps a step short, as each deletion takes two transactions.
	testRunsPerChore = 20
)

func (s *Service) testRunLabel(id string) string { return s.keys.Fingerprint("@test run " + id) }

// OpenTestRun opens a run, or returns the open one with this ID. Each argument may be zero.
func (s *Service) OpenTestRun(ctx context.Context, id string, budget int, lifetime time.Duration) (*TestRun, error) {
	id, budget, lifetime = cmp.Or(id, newID().String()), cmp.Or(budget, defaultTestBudget), cmp.Or(lifetime, defaultTestLifetime)
	if run, err := s.TestRun(ctx, id); !errors.Is(err, ErrNotFound) {
		return run, err
	}
	open, err := s.store.MarksUnder(ctx, testRunPrefix)
	if err == nil && len(open) >= mostTestRuns {
		err = &FieldError{"id", fmt.Sprintf("%d test runs are open, which is the most. Delete some, or let them expire.", mostTestRuns)}
	}
	for runLabel := s.testRunLabel(id); err == nil; {
		var opened TestRun
		var ended bool
		err = s.commits.run(ctx, markScope(testRunPrefix+runLabel), func(st *state) {
			run := markIn[TestRun](st, testRunPrefix+runLabel)
			if run.ID == "" {
				*run = TestRun{ID: id, Label: runLabel, Budget: budget, CreatedAt: st.Now, ExpiresAt: st.Now.Add(lifetime)}
			}
			opened, ended = *run, run.hasEnded(st.Now)
		})
		if err == nil && !ended {
			return &opened, nil
		}
		if err == nil { // an earlier run with this ID must not leave it its data
			_, err = s.deleteTestRun(ctx, runLabel, (*TestRun).hasEnded)
			err = unlessNotFound(err)
		}
	}
	return nil, err
}

// TestRun reads one that is open.
func (s *Service) TestRun(ctx context.Context, id string) (*TestRun, error) {
	var run TestRun
	if err := s.LoadMark(ctx, testRunPrefix+s.testRunLabel(id), &run); err != nil || run.hasEnded(s.Now()) {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return &run, nil
}

// DeleteTestRun removes a run with all its data, and returns it as it was.
func (s *Service) DeleteTestRun(ctx context.Context, id string) (*TestRun, error) {
	return s.deleteTestRun(ctx, s.testRunLabel(id), func(*TestRun, time.Time) bool { return true })
}

func (s *Service) deleteTestRun(ctx context.Context, runLabel string, isDue func(*TestRun, time.Time) bool) (*TestRun, error) {
	name := testRunPrefix + runLabel
	var run TestRun
	// Closed first, it gains no address or user between this transaction and the next.
	err := s.commits.run(ctx, markScope(name), func(st *state) {
		stored := markIn[TestRun](st, name)
		if run = (TestRun{}); stored.ID != "" && isDue(stored, st.Now) {
			run, stored.ExpiresAt = *stored, time.Time{}
		}
	})
	if err != nil || run.ID == "" {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return &run, s.eraseTestRun(ctx, &run)
}

func (s *Service) eraseTestRun(ctx context.Context, run *TestRun) error {
	name := testRunPrefix + run.Label
	scope, erase := markScope(name), store.Erase{Marks: []string{name}}
	for _, key := range run.Addresses {
		of := address.FromKey(key)
		attempts, err := s.store.AttemptsOfAddress(ctx, of)
		if err != nil {
			return err
		}
		// With its attempt's lock, a mail that is captured just now is either deleted here or sees that the attempt is gone.
		scope.Add(new(subscriberScope(of)))
		scope.Locks = append(scope.Locks, attemptScope(attempts...).Locks...)
		erase.Addresses, erase.Recipients = append(erase.Addresses, of), append(erase.Recipients, s.keys.Fingerprint(key))
	}
	return s.commits.runAlone(scope, func(st *state) {
		if !markIn[TestRun](st, name).CreatedAt.Equal(run.CreatedAt) { // another caller was quicker
			return
		}
		st.Erase, st.kept = erase, KeepNothing
		for _, subscriber := range st.Subscribers {
			st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
		}
		st.Erase.Ledgers = st.Erase.Subscribers
		clear(st.marks)
	})
}

// endTestRuns deletes those that were forgotten.
func (s *Service) endTestRuns(ctx context.Context, _ *place) (more bool, err error) {
	marks, err := s.store.MarksUnder(ctx, testRunPrefix)
	ended := 0
	var damaged error
	for i := 0; i < len(marks) && ended < testRunsPerChore && err == nil; i++ {
		var run TestRun
		if err := decodeMark(marks[i], &run); err != nil { // the other runs still end
			damaged = err
			continue
		}
		if run.hasEnded(s.Now()) {
			_, err = s.deleteTestRun(ctx, run.Label, (*TestRun).hasEnded)
			ended, err = ended+1, unlessNotFound(err)
		}
	}
	return ended == testRunsPerChore, cmp.Or(err, damaged)
}
