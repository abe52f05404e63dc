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

	mu      sync.Mutex
	limiter sourceLimiter
}

const day = 24 * time.Hour

// VerificationsList is the list that verifications count under.
const VerificationsList = "(verification)"

// Since are those of the days from since on. Joined, Left and Stopped also come as totals, on the day store.Always.
func (s *Statistics) Since(ctx context.Context, since time.Time) ([]*store.Stat, error) {
	return s.Store.Stats(ctx, since.Truncate(day))
}

// adjustment changes a stored statistic.
type adjustment struct {
	funnel.Count
	by int
}

// sum adds a transaction's adjustments up into rows.
func (s *Statistics) sum(adjustments []adjustment, now time.Time) (rows []store.Stat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limiter.startDay(now)
	sums := map[store.Stat]int{}
	for _, each := range adjustments {
		wasOther := false
		if each.Step == funnel.Confirmed {
			wasOther = s.limiter.noteConfirmation(each.Source, now.Add(-each.Took), now)
		}
		source := s.limiter.countedAs(each.Source, now)
		for _, list := range listsOf(each.Count) {
			add := func(on time.Time, step funnel.Step, source string, by int) {
				sums[store.Stat{Day: on, Step: step, List: list, Source: source}] += by
			}
			today := s.limiter.today
			add(today, each.Step, source, each.by)
			switch each.Step {
			case funnel.Confirmed:
				add(today, funnel.ConfirmedWithin(each.Took), source, each.by)
			case funnel.Joined, funnel.Left, funnel.Stopped:
				add(store.Always, each.Step, source, each.by)
			}
			if wasOther { // The request and its mail move to the row that has the confirmation.
				for _, step := range []funnel.Step{funnel.Requested, funnel.Mailed} {
					add(today, step, OtherSources, -1)
					add(today, step, source, +1)
				}
			}
		}
	}
	for row, sum := range sums {
		row.Count = sum
		if sum != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func listsOf(count funnel.Count) []string {
	switch {
	case count.Flow == attempt.Verification:
		return []string{VerificationsList}
	case len(count.Lists) == 0:
		return []string{store.Any}
	}
	return count.Lists
}
