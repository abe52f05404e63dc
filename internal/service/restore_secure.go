package service

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// SecureRestore ends what must not work for even a moment in a restored database: places in
// the feed, which has gone back in time; links and codes, which may have been used or cancelled
// since; and waiting mail, which may have gone. It comes before the first request is served.
func (s *Service) SecureRestore(ctx context.Context, r *Restore) error {
	if !r.Pending || r.Stage >= RestoreSecured {
		return nil
	}
	if err := s.ReachStage(ctx, r, RestoreBegun); err != nil {
		return err
	}
	for _, step := range []func(context.Context, *Restore) error{s.restartFeed, s.dropRestoredMail, s.endRestoredAttempts} {
		if err := step(ctx, r); err != nil {
			return err
		}
	}
	return s.ReachStage(ctx, r, RestoreSecured)
}

// restartFeed first queues the webhooks that the backup still owed.
func (s *Service) restartFeed(ctx context.Context, r *Restore) (err error) {
	err = s.StartEndpoints(ctx)
	for _, e := range s.settings.Endpoints {
		for moved := true; moved && err == nil; {
			moved, err = s.FollowFeed(ctx, e)
		}
	}
	if err != nil {
		return err
	}
	return s.store.RestartFeed(ctx, r.FeedStart, r.BeganAt)
}

func (s *Service) dropRestoredMail(ctx context.Context, r *Restore) error {
	for _, jobState := range []store.JobState{store.Ready, store.Batched, store.Held, store.Unsolved, store.Dead} {
		for page := (Page{Limit: choreSize}); ; {
			jobs, err := s.store.Jobs(ctx, JobFilter{State: jobState}, page)
			if err != nil {
				return err
			}
			if len(jobs) == 0 {
				break
			}
			page.After = jobs[len(jobs)-1].ID
			jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool {
				return job.CreatedAt.After(r.BeganAt) || !isMail(job) && job.Kind != BatchJob && job.Kind != WelcomeJob
			})
			if _, err := s.changeJobs(ctx, jobs, func(st *state, job *store.Job) bool {
				job.InDoubt = true
				return st.discard(job, "it was waiting in a backup that has been restored, and may have gone since")
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// endRestoredAttempts ends them as timed out, so a signup's link still offers a new one.
func (s *Service) endRestoredAttempts(ctx context.Context, r *Restore) error {
	const longerThanAnyLink = 100 * 365 * day
	// Those that have run out are ended by the clock.
	for from := r.BeganAt; ; {
		live, err := s.store.OverdueAttempts(ctx, from, r.BeganAt.Add(longerThanAnyLink), choreSize)
		if err != nil {
			return err
		}
		listed := len(live)
		from = reached(live, from)
		// A replica that was quicker may be serving already.
		if live = slices.DeleteFunc(live, func(a *attempt.Attempt) bool { return a.CreatedAt.After(r.BeganAt) }); len(live) == 0 {
			from = from.Add(time.Microsecond)
		}
		err = s.commits.run(ctx, attemptScope(live...), func(st *state) {
			for _, each := range live {
				if a := st.Attempts[each.ID]; a != nil {
					a.End(attempt.Timeout, st.Now)
				}
			}
		})
		if err != nil || listed < choreSize {
			return err
		}
	}
}
