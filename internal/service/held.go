package service

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
)

// releaseHeld lets as much held mail go as the hour allows: solved first, and
// newest first, as those readers are likeliest to be still waiting.
func (s *Service) releaseHeld(ctx context.Context, _ *place) (more bool, err error) {
	var meter surge.Meter
	if err := s.LoadMark(ctx, meterMark, &meter); err != nil || s.releasable(&meter, s.Now()) == 0 {
		return false, err
	}
	// One more than may go shows whether any would be left.
	jobs, err := s.heldJobs(ctx, min(s.releasable(&meter, s.Now()), choreSize)+1)
	if err != nil || len(jobs) == 0 && !meter.Backlog {
		return false, err
	}
	scope, err := s.jobScope(ctx, jobs)
	if err != nil {
		return false, err
	}
	scope.Add(new(markScope(meterMark)))
	whole := len(jobs) <= min(s.releasable(&meter, s.Now()), choreSize)
	return !whole, s.commits.run(ctx, scope, func(st *state) {
		meter := markIn[surge.Meter](st, meterMark)
		quota, released, left := s.releasable(meter, st.Now), 0, !whole
		for _, listed := range jobs {
			switch job := st.Jobs[listed.ID]; {
			case job == nil || !job.IsHeld():
			case released == quota:
				left = true
			default:
				st.ready(job)
				released++
			}
		}
		meter.Spend(released, st.Now)
		meter.Backlog = left
	})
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
		old = append(old, slices.DeleteFunc(jobs, func(job *store.Job) bool { return s.Now().Sub(job.CreatedAt) < attempt.LongestWait })...)
	}
	dropped, err := s.changeJobs(ctx, old, func(st *state, job *store.Job) bool {
		return job.IsHeld() && st.discard(job, fmt.Sprintf("it was held for %.0f hours in a surge of signups, and then dropped", attempt.LongestWait.Hours()))
	})
	if dropped > 0 {
		s.log.WarnContext(ctx, "held mail was dropped after a day", "mails", dropped)
	}
	return dropped > 0, err
}
