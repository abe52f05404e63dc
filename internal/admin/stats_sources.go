package admin

import (
	"maps"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

const (
	// Anybody can name a source, so a replica counts only this many separately in a day until they bring a confirmation.
	unprovenSourcesPerDay = 40
	// A source that has brought a confirmation is counted separately for so long, and at most so many of them.
	provenSourceLife  = 30 * day
	mostProvenSources = 500
	// OtherSources stands for those past these limits.
	OtherSources = "(other)"
)

// sourceLimiter bounds the rows that made-up sources can add to the statistics, without letting them hide real ones.
type sourceLimiter struct {
	today    time.Time
	unproven map[string]bool
	// fullAt is when a source was first counted as OtherSources today, or zero.
	fullAt time.Time
	proven map[string]provenSource
}

type provenSource struct {
	// rescuedAt is when it got its own rows on a day that had no room for it.
	rescuedAt   time.Time
	confirmedAt time.Time
}

func (s *sourceLimiter) startDay(now time.Time) {
	today := now.Truncate(day)
	if today.Equal(s.today) {
		return
	}
	s.today, s.unproven, s.fullAt = today, map[string]bool{}, time.Time{}
	if s.proven == nil {
		s.proven = map[string]provenSource{}
	}
	maps.DeleteFunc(s.proven, func(_ string, source provenSource) bool {
		return now.Sub(source.confirmedAt) > provenSourceLife
	})
}

// countedAs is the source under which a step is stored.
func (s *sourceLimiter) countedAs(name string, now time.Time) string {
	_, isProven := s.proven[name]
	switch {
	case name == "":
		return store.Any
	case isProven:
		return name
	case s.unproven[name] || len(s.unproven) < unprovenSourcesPerDay:
		s.unproven[name] = true
		return name
	case s.fullAt.IsZero():
		s.fullAt = now
	}
	return OtherSources
}

// noteConfirmation gives a source its own rows. It reports whether the request was counted as OtherSources.
func (s *sourceLimiter) noteConfirmation(name string, requestedAt, now time.Time) (wasOther bool) {
	source, isProven := s.proven[name]
	if name == "" || !isProven && len(s.proven) == mostProvenSources {
		return false
	}
	if !isProven && !s.unproven[name] {
		source.rescuedAt = now
	}
	source.confirmedAt = now
	s.proven[name] = source
	return !s.fullAt.IsZero() && !requestedAt.Before(s.fullAt) && !requestedAt.After(source.rescuedAt)
}
