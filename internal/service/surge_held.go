package service

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
)

// What the operator is told of a held mail that did not go as it was.
const (
	heldAndReleased = "it was held in a surge of signups, and then a mail with a new link took its place"
	heldAndEnded    = "its link ended while it was held"
	heldTooLong     = "it was held for a day in a surge of signups, and then dropped, as nobody waited in line for it"
)

// releaseHeld releases the held mail that may go although nobody waits for it.
func (s *Service) releaseHeld(ctx context.Context, _ *place) (more bool, err error) {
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

func (s *Service) releaseAll(ctx context.Context) (more bool, err error) {
	jobs, err := s.newestHeld(ctx, choreSize)
	if err != nil {
		return false, err
	}
	_, err = s.changeJobs(ctx, jobs, func(st *state, job *store.Job) bool { return job.IsHeld() && s.letGo(st, job) })
	return len(jobs) == choreSize, err
}

// releaseServed releases a page of the mail that a rush's confirmations have paid for.
func (s *Service) releaseServed(ctx context.Context, rush surge.Rush) error {
	jobs, err := s.store.Jobs(ctx, store.JobFilter{State: store.Held}, Page{After: rush.FirstID, Limit: choreSize})
	if err != nil {
		return err
	}
	attempts, err := s.attemptsOfJobs(ctx, jobs)
	if err != nil {
		return err
	}
	jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool {
		a := attempts[job.SubjectID]
		return a == nil || !rush.IsServed(surge.ParseAdmission(a.Admission).Place)
	})
	if len(jobs) == 0 {
		return s.commits.run(ctx, markScope(meterMark), func(st *state) {
			now := &s.meterIn(st).Rush
			now.Released = max(now.Released, min(rush.LastServed(), now.LastServed()))
		})
	}
	_, err = s.changeJobs(ctx, jobs, func(st *state, job *store.Job) bool {
		return job.IsHeld() && s.letGoFrom(st, job, surge.Launch)
	})
	return err
}

// releaseSample takes the newest mail that is old enough, as its readers are the likeliest to still want it.
func (s *Service) releaseSample(ctx context.Context, room int) error {
	jobs, err := s.newestHeld(ctx, choreSize/2)
	jobs = slices.DeleteFunc(jobs, func(job *store.Job) bool { return s.Now().Sub(job.CreatedAt) < surge.SampleAfter })
	if err != nil || len(jobs) == 0 {
		return err
	}
	jobs = jobs[:min(room, len(jobs))]
	scope, err := s.jobScope(ctx, jobs)
	if err != nil {
		return err
	}
	scope.Add(new(markScope(meterMark)))
	return s.commits.run(ctx, scope, func(st *state) {
		meter := s.meterIn(st)
		for _, listed := range jobs {
			job := st.Jobs[listed.ID]
			if job == nil || !job.IsHeld() || meter.SampleRoom() == 0 {
				continue
			}
			wanted := s.letGoFrom(st, job, surge.Sample)
			if wanted {
				meter.SpendSample()
			}
		}
	})
}

// letGo releases a held mail outside the allowance, and reports whether it was still wanted.
func (s *Service) letGo(st *state, job *store.Job) bool { return s.letGoFrom(st, job, "") }

// letGoFrom is letGo for mail that a pool has paid for.
func (s *Service) letGoFrom(st *state, job *store.Job, pool surge.Pool) bool {
	a := st.Attempts[job.SubjectID]
	switch {
	case isHeldTooLong(job.CreatedAt, st.Now):
		st.discard(job, heldTooLong)
		return false
	case a == nil || !st.Subscribers[a.Address.Key].MayReissue(a):
		st.discard(job, heldAndEnded)
		return false
	}
	admission := surge.ParseAdmission(a.Admission)
	admission.Pool = pool
	s.reissueHeld(st, a, admission)
	return true
}

// reissueHeld replaces a held signup with one whose mail goes now, so that the wait takes nothing from the life of its link.
func (s *Service) reissueHeld(st *state, a *attempt.Attempt, admission surge.Admission) {
	st.finish(a.Mail.EventID)
	a.MarkGivenUp(heldAndReleased, false, st.Now)
	request := a.Request
	request.Admission = admission.String()
	anew := st.openSignup(s.newDraft(), request, a.Lifetime())
	st.Jobs[anew.Mail.EventID].RunAt = st.Now // It goes behind the mail that is waiting already.
}

func isHeldTooLong(since, now time.Time) bool { return now.Sub(since) >= attempt.LongestWait }

// newestHeld lists solved mail before unsolved.
func (s *Service) newestHeld(ctx context.Context, limit int) ([]*store.Job, error) {
	jobs, err := s.store.Jobs(ctx, store.JobFilter{State: store.Held, NewestFirst: true}, Page{Limit: limit})
	// Where a proof of work is always due, only the operator lets mail go without one.
	if err != nil || len(jobs) == limit || s.settings.Challenge == ChallengeAlways {
		return jobs, err
	}
	unsolved, err := s.store.Jobs(ctx, store.JobFilter{State: store.Unsolved, NewestFirst: true}, Page{Limit: limit - len(jobs)})
	return append(jobs, unsolved...), err
}

// dropHeld gives up the mail that has been held for a day.
func (s *Service) dropHeld(ctx context.Context, _ *place) (more bool, err error) {
	var old []*store.Job
	for _, state := range []store.JobState{store.Held, store.Unsolved} {
		jobs, err := s.store.Jobs(ctx, store.JobFilter{State: state}, Page{Limit: choreSize / 2})
		if err != nil {
			return false, err
		}
		old = append(old, slices.DeleteFunc(jobs, func(job *store.Job) bool { return !isHeldTooLong(job.CreatedAt, s.Now()) })...)
	}
	dropped, err := s.changeJobs(ctx, old, func(st *state, job *store.Job) bool {
		return job.IsHeld() && st.discard(job, heldTooLong)
	})
	if dropped > 0 {
		s.log.WarnContext(ctx, "held mail was dropped after a day", "mails", dropped)
	}
	return dropped > 0, err
}

// warnOfSurge tells an operator who has only the log.
func (s *Service) warnOfSurge(ctx context.Context, _ *place) (more bool, err error) {
	standing, err := s.Surge(ctx)
	if err == nil && standing.Holding {
		s.log.WarnContext(ctx, "public signups are past the hour's allowance, so their mail is held; readers who wait get theirs, "+
			"and the rest goes only if a sample of it is confirmed", "surge_per_hour", s.settings.SurgePerHour)
	}
	return false, err
}
