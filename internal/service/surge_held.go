package service

import (
	"context"
	"math"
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
	heldTooLong     = "it was held for a day in a surge of signups, and then dropped"
)

// releaseHeld lets as much held mail go as the hour allows: solved first, and
// newest first, as those readers are likeliest to be still waiting.
func (s *Service) releaseHeld(ctx context.Context, _ *place) (more bool, err error) {
	var meter surge.Meter
	err = s.LoadMark(ctx, meterMark, &meter)
	most := min(s.releasable(&meter, s.Now()), choreSize)
	if err != nil || most == 0 {
		return false, err
	}
	// One more than may go shows whether any would be left.
	jobs, err := s.heldJobs(ctx, most+1)
	if err != nil || len(jobs) == 0 && !meter.Backlog {
		return false, err
	}
	scope, err := s.jobScope(ctx, jobs)
	if err != nil {
		return false, err
	}
	scope.Add(new(markScope(meterMark)))
	whole := len(jobs) <= most
	return !whole, s.commits.run(ctx, scope, func(st *state) {
		meter := markIn[surge.Meter](st, meterMark)
		quota, released, left := s.releasable(meter, st.Now), 0, !whole
		for _, listed := range jobs {
			switch job := st.Jobs[listed.ID]; {
			case job == nil || !job.IsHeld():
			case released == quota:
				left = true
			case s.letGo(st, job):
				released++
			}
		}
		meter.Spend(released, st.Now)
		meter.Backlog = left
	})
}

// letGo ends a mail's hold, and reports whether it was still wanted. It is
// issued anew, so that the wait takes nothing from the life of its link.
func (s *Service) letGo(st *state, job *store.Job) bool {
	a := st.Attempts[job.SubjectID]
	switch {
	case isHeldTooLong(job, st.Now):
		st.discard(job, heldTooLong)
		return false
	case a == nil || !st.Subscribers[a.Address.Key].MayReissue(a):
		st.discard(job, heldAndEnded)
		return false
	}
	st.finish(job.ID)
	a.MarkGivenUp(heldAndReleased, false, st.Now)
	anew := st.openSignup(s.newDraft(), a.Request, a.Lifetime())
	st.Jobs[anew.Mail.EventID].RunAt = st.Now // behind the mail that is waiting already
	return true
}

func isHeldTooLong(job *store.Job, now time.Time) bool {
	return now.Sub(job.CreatedAt) >= attempt.LongestWait
}

func (s *Service) releasable(meter *surge.Meter, now time.Time) int {
	if s.settings.SurgePerHour == 0 { // it has been turned off since
		return math.MaxInt
	}
	return meter.Releasable(s.settings.SurgePerHour, now)
}

func (s *Service) heldJobs(ctx context.Context, limit int) ([]*store.Job, error) {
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
		old = append(old, slices.DeleteFunc(jobs, func(job *store.Job) bool { return !isHeldTooLong(job, s.Now()) })...)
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
		s.log.WarnContext(ctx, "public signups are past the hour's allowance, so their mail is held; see assent outbox", "surge_per_hour", s.settings.SurgePerHour)
	}
	return false, err
}
