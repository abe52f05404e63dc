package service

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// choreSize keeps a step short, so that requests go on beside it.
	choreSize       = 200
	choreTick       = 500 * time.Millisecond
	failedChoreRest = 5 * time.Second
)

// chore is work that nobody asks for. Any replica may do it, and several at once do no harm.
type chore struct {
	name  string
	every time.Duration
	// step does a little, moves its place if it has one, and reports whether there is more.
	step func(context.Context, *place) (more bool, err error)

	place, saved place
	loaded       bool
	due          time.Time
}

// place is how far a chore has got.
type place struct {
	At time.Time `json:"at,omitzero"`
	ID uuid.UUID `json:"id,omitzero"`
}

// DoChores releases held mail, ends what has run out and prunes what is old, until ctx ends.
func (s *Service) DoChores(ctx context.Context) {
	chores := []*chore{
		{name: "repairing times", step: s.repairAfterClockChange},
		{name: "dropping held mail", every: time.Minute, step: s.dropHeld},
		{name: "releasing held mail", step: s.releaseHeld},
		{name: "expiring attempts", step: s.expireOverdue},
		{name: "looking for a surge", every: time.Minute, step: s.warnOfSurge},
		{name: "ending test runs", every: time.Minute, step: s.endTestRuns},
		{name: "pruning attempts", every: time.Minute, step: s.pruneAttempts},
		{name: "pruning signups", every: time.Minute, step: s.pruneSubscribers},
		{name: "pruning jobs", every: time.Hour, step: s.pruneDeadJobs},
		{name: "pruning records", every: time.Minute, step: s.pruneRecords},
	}
	for {
		start, more := time.Now(), false
		for _, c := range chores {
			more = s.doChore(ctx, c) || more
		}
		rest := choreTick
		if more { // a backlog gets at most half of the time
			rest = time.Since(start)
		}
		if !outbox.Sleep(ctx, rest) {
			return
		}
	}
}

func (s *Service) doChore(ctx context.Context, c *chore) (more bool) {
	began := s.Now()
	if wait := c.due.Sub(began); wait > 0 && wait <= max(c.every, failedChoreRest) { // a longer one is from a clock that was ahead
		return false
	}
	stepping, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	more, err := s.stepChore(stepping, c)
	switch {
	case err != nil && ctx.Err() == nil:
		s.log.Warn(c.name+" failed, and will be tried again", "error", err)
		c.due = s.Now().Add(max(c.every, failedChoreRest))
	case !more:
		c.due = began.Add(c.every)
	}
	return more && err == nil
}

func (s *Service) stepChore(ctx context.Context, c *chore) (more bool, err error) {
	if !c.loaded {
		if err := s.LoadMark(ctx, c.name, &c.place); err != nil {
			return false, err
		}
		c.saved, c.loaded = c.place, true
	}
	// A place in the future is from a clock that was fast, and would skip what is due now.
	if consent.IsFuture(c.place.At, s.Now()) {
		c.place = place{}
	}
	// The stored place only spares the next start some reading, so it is seldom written.
	if more, err = c.step(ctx, &c.place); err == nil && c.place.At.Sub(c.saved.At).Abs() > time.Hour {
		c.saved, err = c.place, s.SaveMark(ctx, c.name, c.place)
	}
	return more, err
}
