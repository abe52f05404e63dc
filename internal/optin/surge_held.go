package optin

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// ReleaseHeld releases the held mail that may go although nobody waits for it.
func (s *Allowance) ReleaseHeld(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	if !s.Commits.Agenda(ctx).MayHaveJobsIn(store.Held, store.Unsolved) {
		return false, nil
	}
	meter, err := s.loadMeter(ctx)
	switch {
	case err != nil:
		return false, err
	case meter == nil: // The allowance has been turned off since the mail was held.
		return s.releaseAll(ctx)
	case meter.Rush.Released < meter.Rush.LastServed():
		return true, s.releaseServed(ctx, meter.Rush)
	case meter.SampleRoom() > 0:
		return false, s.releaseSample(ctx, meter.SampleRoom())
	default:
		return false, nil
	}
}

func (s *Allowance) releaseAll(ctx context.Context) (more bool, err error) {
	jobs, err := s.newestHeld(ctx, maintenance.BatchSize)
	if err != nil {
		return false, err
	}
	_, err = s.attempts.ChangeJobs(ctx, jobs, func(tx *txn.Tx, job *store.Job) bool {
		return job.IsHeld() && s.Release(tx, job)
	})
	return len(jobs) == maintenance.BatchSize, err
}

// releaseServed releases a page of the mail that a rush's confirmations have paid for.
func (s *Allowance) releaseServed(ctx context.Context, rush surge.Rush) error {
	page := store.Page{After: rush.FirstID, Limit: maintenance.BatchSize}
	jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Held}, page)
	if err != nil {
		return err
	}
	attempts, err := s.attempts.OfJobs(ctx, jobs)
	if err != nil {
		return err
	}
	jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool {
		a := attempts[job.SubjectID]
		return a == nil || !rush.IsServed(surge.ParseAdmission(a.Admission).Place)
	})
	if len(jobs) == 0 {
		return s.Commits.Do(ctx, txn.Entries(meterEntry), func(tx *txn.Tx) {
			now := &s.meterIn(tx).Rush
			now.Released = max(now.Released, min(rush.LastServed(), now.LastServed()))
		})
	}
	_, err = s.attempts.ChangeJobs(ctx, jobs, func(tx *txn.Tx, job *store.Job) bool {
		return job.IsHeld() && s.releaseFrom(tx, job, surge.Launch)
	})
	return err
}

// releaseSample takes the newest mail that is old enough, as its readers are the likeliest to still want it.
func (s *Allowance) releaseSample(ctx context.Context, room int) error {
	jobs, err := s.newestHeld(ctx, maintenance.BatchSize/2)
	now := s.Commits.Now()
	jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return now.Sub(job.CreatedAt) < surge.SampleAfter })
	if err != nil || len(jobs) == 0 {
		return err
	}
	jobs = jobs[:min(room, len(jobs))]
	scope, err := s.attempts.jobScope(ctx, jobs)
	if err != nil {
		return err
	}
	scope.Add(txn.Entries(meterEntry))
	return s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		meter := s.meterIn(tx)
		for _, listed := range jobs {
			job := tx.Job(listed.ID)
			if job == nil || !job.IsHeld() || meter.SampleRoom() == 0 {
				continue
			}
			wanted := s.releaseFrom(tx, job, surge.Sample)
			if wanted {
				meter.SpendSample()
			}
		}
	})
}

// Release releases a held mail outside the allowance, and reports whether it was still wanted.
func (s *Allowance) Release(tx *txn.Tx, job *store.Job) bool { return s.releaseFrom(tx, job, "") }

// releaseFrom is Release for mail that counts against a pool.
func (s *Allowance) releaseFrom(tx *txn.Tx, job *store.Job, pool surge.Pool) bool {
	a := tx.AttemptOf(job)
	switch {
	case isHeldTooLong(job.CreatedAt, tx.Now):
		Discard(tx, job, attempt.HeldTooLong)
		return false
	case a == nil || !tx.Subscriber(a.Address.Key).MayReissue(a):
		Discard(tx, job, attempt.HeldAndEnded)
		return false
	}
	admission := surge.ParseAdmission(a.Admission)
	admission.Pool = pool
	s.reissueHeld(tx, a, admission)
	return true
}

// reissueHeld replaces a held signup with one whose mail goes now, so that the wait does not shorten its link's life.
func (s *Allowance) reissueHeld(tx *txn.Tx, a *attempt.Attempt, admission surge.Admission) {
	tx.DeleteJob(a.Mail.EventID)
	a.MarkGivenUp(attempt.HeldAndReleased, false, tx.Now)
	request := a.Request
	request.Origin, request.Admission = attempt.FromRelease, admission.String()
	request.Lists = tx.SubscriberOf(a).StillOpen(a)
	anew := s.attempts.replace(tx, a, request)
	tx.Job(anew.Mail.EventID).RunAt = tx.Now // It goes behind the mail that is waiting already.
}

func isHeldTooLong(since, now time.Time) bool { return now.Sub(since) >= attempt.LongestWait }

// newestHeld lists solved mail before unsolved.
func (s *Allowance) newestHeld(ctx context.Context, limit int) ([]*store.Job, error) {
	jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Held, NewestFirst: true}, store.Page{Limit: limit})
	// Where a proof of work is always due, only the operator lets mail go without one.
	if err != nil || len(jobs) == limit || s.Challenge == ChallengeAlways {
		return jobs, err
	}
	rest := store.Page{Limit: limit - len(jobs)}
	unsolved, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Unsolved, NewestFirst: true}, rest)
	return append(jobs, unsolved...), err
}

// DropHeld gives up the mail that has been held for a day.
func (s *Allowance) DropHeld(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	var old []*store.Job
	for _, state := range []store.JobState{store.Held, store.Unsolved} {
		jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: state}, store.Page{Limit: maintenance.BatchSize / 2})
		if err != nil {
			return false, err
		}
		isYoung := func(job *store.Job) bool { return !isHeldTooLong(job.CreatedAt, s.Commits.Now()) }
		old = append(old, slices.DeleteFunc(jobs, isYoung)...)
	}
	dropped, err := s.attempts.ChangeJobs(ctx, old, func(tx *txn.Tx, job *store.Job) bool {
		return job.IsHeld() && Discard(tx, job, attempt.HeldTooLong)
	})
	if dropped > 0 {
		s.Log.WarnContext(ctx, "held mail was dropped after a day", "mails", dropped)
	}
	return dropped > 0, err
}

// WarnOfSurge logs a warning while mail is being held.
func (s *Allowance) WarnOfSurge(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	status, err := s.Status(ctx)
	if err == nil && status.Holding {
		s.Log.WarnContext(ctx, "public signups are past the hour's allowance, so their mail is held; "+
			"readers who wait get theirs, and the rest goes only if a sample of it is confirmed",
			"surge_per_hour", s.SurgePerHour)
	}
	return false, err
}
