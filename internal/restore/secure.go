package restore

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Secure ends what must not work for even a moment in a restored database: places in
// the feed, which has gone back in time; links and codes, which may have been used or cancelled
// since; and waiting mail, which may have gone. It comes before the first request is served.
func (s *Restorer) Secure(ctx context.Context, r *Progress) error {
	if !r.Pending || r.Stage >= Secured {
		return nil
	}
	if err := s.ReachStage(ctx, r, Begun); err != nil {
		return err
	}
	for _, step := range []func(context.Context, *Progress) error{
		s.restartFeed, s.refuseRestoredRequests, s.dropRestoredMail, s.endRestoredAttempts, s.stopInvitations,
	} {
		if err := step(ctx, r); err != nil {
			return err
		}
	}
	return s.ReachStage(ctx, r, Secured)
}

func (s *Restorer) stopInvitations(ctx context.Context, r *Progress) error {
	return s.Invitations.AfterRestore(ctx, r.LastChange)
}

// isNew reports whether a record was made since the restore began, and so is not from the backup.
func (s *Restorer) isNew(createdAt time.Time, r *Progress) bool {
	return consent.IsKnownAfter(createdAt, r.BeganAt, s.Commits.Now())
}

// restartFeed first queues the webhooks that had not been sent at the time of the backup.
func (s *Restorer) restartFeed(ctx context.Context, r *Progress) (err error) {
	err = s.Webhooks.Start(ctx)
	for _, e := range s.Webhooks.Endpoints {
		for moved := true; moved && err == nil; {
			moved, err = s.Webhooks.FollowFeed(ctx, e)
		}
	}
	if err != nil {
		return err
	}
	return s.Store.RestartFeed(ctx, r.FeedStart, r.BeganAt)
}

func (s *Restorer) dropRestoredMail(ctx context.Context, r *Progress) error {
	for _, jobState := range []store.JobState{store.Ready, store.Batched, store.Held, store.Unsolved, store.Dead} {
		for page := (store.Page{Limit: maintenance.BatchSize}); ; {
			jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: jobState}, page)
			if err != nil {
				return err
			}
			if len(jobs) == 0 {
				break
			}
			page.After = jobs[len(jobs)-1].ID
			jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool {
				return s.isNew(job.CreatedAt, r) || !store.SendsMail(job)
			})
			if _, err := s.Attempts.ChangeJobs(ctx, jobs, func(tx *txn.Tx, job *store.Job) bool {
				job.OutcomeUnknown = true
				return optin.Discard(tx, job, "it was waiting in a backup that has been restored, and may have gone since")
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// endRestoredAttempts ends them as timed out, so a signup's link still offers a new one.
func (s *Restorer) endRestoredAttempts(ctx context.Context, r *Progress) error {
	const longerThanAnyLink = 100 * 365 * 24 * time.Hour
	// Those that have run out are ended by the clock.
	for from := r.BeganAt; ; {
		live, err := s.Store.OverdueAttempts(ctx, from, r.BeganAt.Add(longerThanAnyLink), maintenance.BatchSize)
		if err != nil {
			return err
		}
		listed := len(live)
		from = privacy.Reached(live, from)
		// A replica that was quicker may be serving already.
		live = slices.DeleteFunc(live, func(a *attempt.Attempt) bool { return s.isNew(a.CreatedAt, r) })
		if len(live) == 0 {
			from = from.Add(time.Microsecond)
		}
		err = s.Commits.Do(ctx, txn.Attempts(live...), func(tx *txn.Tx) {
			for _, each := range live {
				if a := tx.Attempt(each.ID); a != nil {
					a.End(attempt.Timeout, tx.Now)
				}
			}
		})
		if err != nil || listed < maintenance.BatchSize {
			return err
		}
	}
}
