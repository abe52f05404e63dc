package privacy

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Retention ends what has run out, and deletes what is old.
type Retention struct {
	Store    Store
	Commits  *txn.Runner
	Attempts *optin.Attempts
	// Period is how long records that prove no consent are kept.
	Period time.Duration
	// Lists and VerificationLifetime tell how soon a new link can expire.
	Lists                *lists.Catalog
	VerificationLifetime time.Duration
}

func (s *Retention) shortestLifetime() time.Duration {
	shortest := s.VerificationLifetime
	for _, list := range s.Lists.Current().All {
		shortest = min(shortest, list.LinkLifetime)
	}
	return shortest
}

// ExpireOverdue stores the end of attempts that have run out, so that the feed and the statistics show it.
func (s *Retention) ExpireOverdue(ctx context.Context, at *maintenance.Position) (more bool, err error) {
	// An attempt may still be committing when a short life has run out.
	margin := max(txn.DatabaseTimeout+time.Second-s.shortestLifetime(), time.Second)
	if agenda := s.Commits.Agenda(ctx); !agenda.MayHaveDeadlinesSince(at.At) {
		at.At = agenda.At.Add(-margin)
		return false, nil
	}
	now := s.Commits.Now()
	overdue, err := s.Store.OverdueAttempts(ctx, at.At, now, maintenance.BatchSize)
	if err == nil && len(overdue) > 0 {
		err = s.Commits.Do(ctx, txn.Attempts(overdue...), func(tx *txn.Tx) {
			for _, listed := range overdue {
				if a := tx.Attempt(listed.ID); a != nil {
					a.Age(tx.Now)
				}
			}
		})
	}
	if err != nil {
		return false, err
	}
	at.At = Reached(overdue, now).Add(-margin)
	return len(overdue) == maintenance.BatchSize, nil
}

// Reached returns the deadline up to which a batch has listed all attempts.
func Reached(listed []*attempt.Attempt, until time.Time) time.Time {
	if len(listed) == maintenance.BatchSize {
		return listed[maintenance.BatchSize-1].ExpiresAt
	}
	return until
}

func (s *Retention) cutoff() time.Time { return s.Commits.Now().Add(-s.Period) }

// PruneAttempts deletes old attempts, except those that are the evidence of a consent.
func (s *Retention) PruneAttempts(ctx context.Context, at *maintenance.Position) (more bool, err error) {
	cutoff := s.cutoff()
	old, err := s.Store.PrunableAttempts(ctx, at.At, cutoff, maintenance.BatchSize)
	if err == nil && len(old) > 0 {
		scope, ids := txn.Attempts(old...), make([]uuid.UUID, len(old))
		for i, a := range old {
			ids[i] = a.ID
			if len(a.Lists) > 0 {
				scope.Add(txn.Subscriber(a.Address))
			}
		}
		err = s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
			tx.DeleteAttempts(ids...)
			forgetUnconfirmed(tx, cutoff)
		})
	}
	if err != nil {
		return false, err
	}
	at.At = Reached(old, cutoff)
	return len(old) == maintenance.BatchSize, nil
}

// PruneSubscribers looks once at each subscriber, when it is old.
// That finds those that PruneAttempts misses, as they never had an attempt or lost it to an erasure.
func (s *Retention) PruneSubscribers(ctx context.Context, at *maintenance.Position) (more bool, err error) {
	listed, err := s.Store.Subscribers(ctx, store.SubscriberFilter{}, store.Page{After: at.ID, Limit: maintenance.BatchSize})
	cutoff := s.cutoff()
	// An import gives a subscriber the file's date, but their retention starts with the import.
	isYoung := func(subscriber *consent.Subscriber) bool {
		isNewImport := func(sub *consent.Subscription) bool { return sub.ImportedAt.After(cutoff) }
		return subscriber.CreatedAt.After(cutoff) || slices.ContainsFunc(subscriber.Subscriptions, isNewImport)
	}
	if young := slices.IndexFunc(listed, isYoung); young >= 0 {
		listed = listed[:young]
	}
	if err != nil || len(listed) == 0 {
		return false, err
	}
	var scope txn.Scope
	for _, subscriber := range listed {
		dropped, whole := subscriber.Forget(func(uuid.UUID) bool { return false }, cutoff)
		if whole || len(dropped) > 0 {
			scope.Add(txn.Subscriber(subscriber.Address))
		}
	}
	if !scope.IsEmpty() {
		err := s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) { forgetUnconfirmed(tx, cutoff) })
		if err != nil {
			return false, err
		}
	}
	last := listed[len(listed)-1]
	*at = maintenance.Position{At: last.CreatedAt, ID: last.ID}
	return len(listed) == maintenance.BatchSize, nil
}

// forgetUnconfirmed deletes the subscriptions that were never confirmed and whose signups are gone,
// and the subscribers that have nothing else.
func forgetUnconfirmed(tx *txn.Tx, cutoff time.Time) {
	for _, subscriber := range tx.Subscribers() {
		dropped, whole := subscriber.Forget(func(signup uuid.UUID) bool { return tx.Attempt(signup) != nil }, cutoff)
		if whole {
			tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)
		} else {
			tx.Erase().Subscriptions = append(tx.Erase().Subscriptions, dropped...)
		}
	}
}

// PruneDeadJobs deletes old mail and webhooks that nobody has retried.
// Sync jobs stay: without one, the provider could keep mailing someone who unsubscribed.
func (s *Retention) PruneDeadJobs(ctx context.Context, at *maintenance.Position) (more bool, err error) {
	jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Dead}, store.Page{After: at.ID, Limit: maintenance.BatchSize})
	at.ID, more = uuid.Nil, len(jobs) == maintenance.BatchSize
	if more {
		at.ID = jobs[maintenance.BatchSize-1].ID
	}
	if err != nil {
		return false, err
	}
	cutoff := s.cutoff()
	old := slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.CreatedAt.After(cutoff) || !store.IsMessage(job) })
	_, err = s.Attempts.ChangeJobs(ctx, old, func(tx *txn.Tx, job *store.Job) bool {
		if job.IsDead() {
			tx.DeleteJob(job.ID)
		}
		return job.IsDead()
	})
	return more, err
}

// PruneRecords deletes old refusals, feed entries and captured mail, and the IDs that need no longer be remembered.
func (s *Retention) PruneRecords(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	return s.Store.Prune(ctx, s.Commits.Now(), s.cutoff(), 5*maintenance.BatchSize)
}
