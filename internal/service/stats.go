package service

import (
	"context"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

const (
	day = 24 * time.Hour
	// Anybody can name a source, so a replica tells only so many apart in a day.
	sourcesPerDay = 40
	// OtherSources stands for those past that.
	OtherSources = "(other)"
	// Verifications is the list that those count under.
	Verifications = "(verification)"
)

// Stat is how often a step was taken on one day, in UTC, for one list and source.
// A signup counts once for each of its lists.
type Stat = store.Stat

// Stats are those of the days from since on. Joined and Left also come as totals, on the day store.Always.
func (s *Service) Stats(ctx context.Context, since time.Time) ([]*Stat, error) {
	return s.store.Stats(ctx, since.Truncate(day))
}

// statistician sums counts into rows.
type statistician struct {
	mu      sync.Mutex
	today   time.Time
	sources map[string]bool
}

func (s *statistician) sum(counts []funnel.Count, now time.Time) (rows []Stat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if today := now.Truncate(day); !today.Equal(s.today) {
		s.today, s.sources = today, map[string]bool{}
	}
	sums := map[Stat]int{}
	for _, count := range counts {
		lists := count.Lists
		if count.Flow == attempt.Verification {
			lists = []string{Verifications}
		} else if len(lists) == 0 {
			lists = []string{store.Any}
		}
		for _, list := range lists {
			row := Stat{Day: s.today, Step: count.Step, List: list, Source: s.source(count.Source)}
			switch sums[row]++; count.Step {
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

func (s *statistician) source(name string) string {
	switch {
	case name == "":
		return store.Any
	case !s.sources[name] && len(s.sources) == sourcesPerDay:
		return OtherSources
	}
	s.sources[name] = true
	return name
}
