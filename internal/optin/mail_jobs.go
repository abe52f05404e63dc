package optin

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// OfJobs returns the attempts of the mail jobs, by the jobs' SubjectIDs.
func (s *Attempts) OfJobs(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]*attempt.Attempt, error) {
	var ids []uuid.UUID
	for _, job := range jobs {
		if store.IsMail(job) {
			ids = append(ids, job.SubjectID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return s.ByIDs(ctx, ids)
}

// jobScope covers the jobs, and the attempts and subscribers of those that are mail.
func (s *Attempts) jobScope(ctx context.Context, jobs []*store.Job) (scope txn.Scope, err error) {
	attempts, err := s.OfJobs(ctx, jobs)
	for _, job := range jobs {
		a := attempts[job.SubjectID]
		scope.Add(txn.JobWithAttempt(job, a))
		if a != nil {
			scope.Add(txn.Subscriber(a.Address), txn.Suppressions(s.Keys.Fingerprint(a.Address.Key)))
		}
	}
	return scope, err
}

// ChangeJobs applies a change to those of the jobs that are still there, and counts where it did something.
func (s *Attempts) ChangeJobs(
	ctx context.Context, jobs []*store.Job, change func(*txn.Tx, *store.Job) bool,
) (changed int, err error) {
	scope, err := s.jobScope(ctx, jobs)
	if err != nil || len(jobs) == 0 {
		return 0, err
	}
	return txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (changed int, _ error) {
		for _, listed := range jobs {
			job := tx.Job(listed.ID)
			if job != nil && change(tx, job) {
				changed++
			}
		}
		return changed, nil
	})
}

// Discard deletes a job, and records the reason on a mail's attempt. It returns true, to suit ChangeJobs.
func Discard(tx *txn.Tx, job *store.Job, why string) bool {
	if a := tx.AttemptOf(job); a != nil {
		if job.IsDead() && job.Problem != "" { // The attempt keeps the reason why its mail failed.
			why = job.Problem + "; " + why
		}
		a.MarkRefused(why, job.OutcomeUnknown || job.State == store.Batched, tx.Now)
	}
	tx.DeleteJob(job.ID)
	return true
}
