package service

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// expireOverdue stores the end of attempts that have run out, which tells the feed and the funnel of it.
func (s *Service) expireOverdue(ctx context.Context, at *place) (more bool, err error) {
	now := s.Now()
	overdue, err := s.store.OverdueAttempts(ctx, at.At, now, choreSize)
	if err == nil && len(overdue) > 0 {
		err = s.commits.run(ctx, attemptScope(overdue...), func(st *state) {
			for _, listed := range overdue {
				if a := st.Attempts[listed.ID]; a != nil {
					a.Age(st.Now)
				}
			}
		})
	}
	if err != nil {
		return false, err
	}
	// An attempt may still be committing when a short life has run out.
	at.At = reached(overdue, now).Add(-max(databaseTimeout+time.Second-s.shortestLifetime(), time.Second))
	return len(overdue) == choreSize, nil
}

// reached is the deadline up to which all attempts have been listed.
func reached(listed []*attempt.Attempt, until time.Time) time.Time {
	if len(listed) == choreSize {
		return listed[choreSize-1].ExpiresAt
	}
	return until
}

func (s *Service) cutoff() time.Time { return s.Now().Add(-s.settings.Retention) }

// pruneAttempts deletes old attempts, but for those that are the evidence of a consent.
func (s *Service) pruneAttempts(ctx context.Context, at *place) (more bool, err error) {
	cutoff := s.cutoff()
	old, err := s.store.UnprovingAttempts(ctx, at.At, cutoff, choreSize)
	if err == nil && len(old) > 0 {
		scope, ids := attemptScope(old...), make([]uuid.UUID, len(old))
		for i, a := range old {
			if ids[i] = a.ID; len(a.Lists) > 0 {
				scope.Add(new(subscriberScope(a.Address)))
			}
		}
		err = s.commits.runAlone(scope, func(st *state) {
			for _, id := range ids {
				delete(st.Attempts, id)
			}
			st.Erase.Attempts = ids
			st.forgetUnconfirmed()
		})
	}
	if err != nil {
		return false, err
	}
	at.At = reached(old, cutoff)
	return len(old) == choreSize, nil
}

// pruneSubscribers looks once at each, when it is old, for those that never had an attempt or lost it to an erasure.
func (s *Service) pruneSubscribers(ctx context.Context, at *place) (more bool, err error) {
	listed, err := s.store.Subscribers(ctx, store.SubscriberFilter{}, Page{After: at.ID, Limit: choreSize})
	cutoff := s.cutoff()
	if young := slices.IndexFunc(listed, func(subscriber *consent.Subscriber) bool { return subscriber.CreatedAt.After(cutoff) }); young >= 0 {
		listed = listed[:young]
	}
	if err != nil || len(listed) == 0 {
		return false, err
	}
	var scope store.Scope
	for _, subscriber := range listed {
		if dropped, whole := subscriber.Forget(func(uuid.UUID) bool { return false }); whole || len(dropped) > 0 {
			scope.Add(new(subscriberScope(subscriber.Address)))
		}
	}
	if len(scope.Subscribers) > 0 {
		if err := s.commits.runAlone(scope, (*state).forgetUnconfirmed); err != nil {
			return false, err
		}
	}
	last := listed[len(listed)-1]
	*at = place{At: last.CreatedAt, ID: last.ID}
	return len(listed) == choreSize, nil
}

// forgetUnconfirmed deletes what the loaded subscribers were only ever claimed to want. It needs a transaction of its own.
func (st *state) forgetUnconfirmed() {
	for _, subscriber := range st.Subscribers {
		dropped, whole := subscriber.Forget(func(signup uuid.UUID) bool { return st.Attempts[signup] != nil })
		if whole {
			st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
		} else {
			st.Erase.Subscriptions = append(st.Erase.Subscriptions, dropped...)
		}
	}
}

// pruneDeadJobs deletes old mail and webhooks that nobody has retried. What is owed to Resend stays: it may be an opt-out.
func (s *Service) pruneDeadJobs(ctx context.Context, at *place) (more bool, err error) {
	jobs, err := s.store.Jobs(ctx, JobFilter{State: store.Dead}, Page{After: at.ID, Limit: choreSize})
	if at.ID, more = uuid.Nil, len(jobs) == choreSize; more {
		at.ID = jobs[choreSize-1].ID
	}
	if err != nil {
		return false, err
	}
	cutoff := s.cutoff()
	old := slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.CreatedAt.After(cutoff) || !isMessage(job) })
	_, err = s.changeJobs(ctx, old, func(st *state, job *store.Job) bool {
		if job.IsDead() {
			st.finish(job.ID)
		}
		return job.IsDead()
	})
	return more, err
}

func (s *Service) pruneRecords(ctx context.Context, _ *place) (more bool, err error) {
	return s.store.Prune(ctx, s.Now(), s.cutoff(), 5*choreSize)
}
