package admin

import (
	"context"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// Statistics counts the steps of the funnel, by day, list and source.
type Statistics struct {
	Store Store
	// Observe is told of each step once it has been committed.
	Observe func(funnel.Count)

	limiter sourceLimiter
}

const (
	// Anybody can name a source, so a replica counts only this many separately in a day.
	sourcesPerDay = 40
	// OtherSources stands for those past that.
	OtherSources = "(other)"
	// VerificationsList is the list that those count under.
	VerificationsList = "(verification)"
)

// Since are those of the days from since on. Joined and Left also come as totals, on the day store.Always.
func (s *Statistics) Since(ctx context.Context, since time.Time) ([]*store.Stat, error) {
	return s.Store.Stats(ctx, since.Truncate(24*time.Hour))
}

// sourceLimiter sums counts into rows.
type sourceLimiter struct {
	mu      sync.Mutex
	today   time.Time
	sources map[string]bool
}

func (s *sourceLimiter) sum(counts []funnel.Count, now time.Time) (rows []store.Stat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if today := now.Truncate(24 * time.Hour); !today.Equal(s.today) {
		s.today, s.sources = today, map[string]bool{}
	}
	sums := map[store.Stat]int{}
	for _, count := range counts {
		lists := count.Lists
		if count.Flow == attempt.Verification {
			lists = []string{VerificationsList}
		} else if len(lists) == 0 {
			lists = []string{store.Any}
		}
		for _, list := range lists {
			row := store.Stat{Day: s.today, Step: count.Step, List: list, Source: s.source(count.Source)}
			sums[row]++
			switch count.Step {
			case funnel.Confirmed:
				row.Step = funnel.ConfirmedWithin(count.Took)
				sums[row]++
			case funnel.Joined, funnel.Left:
				row.Day = store.Always
				sums[row]++
			}
		}
	}
	for row, sum := range sums {
		row.Count = sum
		rows = append(rows, row)
	}
	return rows
}

func (s *sourceLimiter) source(name string) string {
	switch {
	case name == "":
		return store.Any
	case !s.sources[name] && len(s.sources) == sourcesPerDay:
		return OtherSources
	}
	s.sources[name] = true
	return name
}
