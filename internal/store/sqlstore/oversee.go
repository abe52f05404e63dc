package sqlstore

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// Stats implements store.Overseer.
func (s *Store) Stats(ctx context.Context, since time.Time) ([]*store.Stat, error) {
	selectStats := `SELECT ` + stats.selected + ` FROM stats `
	return stats.all(ctx, s.driver.Read, selectStats+`WHERE day = $1 UNION ALL `+selectStats+`WHERE day > $1 AND day >= $2`, store.Always, since)
}

// Actions implements store.Overseer.
func (s *Store) Actions(ctx context.Context, subscriberID uuid.UUID, limit int) ([]*store.Action, error) {
	selectActions := `SELECT ` + actions.selected + ` FROM actions `
	if subscriberID == uuid.Nil {
		return actions.all(ctx, s.driver.Read, selectActions+`ORDER BY id DESC LIMIT $1`, limit)
	}
	return actions.all(ctx, s.driver.Read, selectActions+`WHERE subscriber_id = $2 ORDER BY id DESC LIMIT $1`, limit, subscriberID)
}

// Jobs implements store.Overseer.
func (s *Store) Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error) {
	where := `WHERE state = $3 AND ($4 = '' OR kind = $4 OR kind LIKE $4 || '-%') `
	if filter.State != store.Ready {
		where += `AND state <> 'ready' ` // so says the index
	}
	order := `AND id > $1 ORDER BY id`
	if filter.NewestFirst {
		if order = `AND id < $1 ORDER BY id DESC`; page.After == uuid.Nil {
			page.After = uuid.Max
		}
	}
	return jobs.all(ctx, s.driver.Read, selectJobs+where+order+` LIMIT $2`, page.After, page.Limit, string(filter.State), string(filter.Kind))
}

// JobCounts implements store.Overseer.
func (s *Store) JobCounts(ctx context.Context) (counts []store.JobCount, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT kind, state, count(*), min(created_at) FROM jobs GROUP BY kind, state ORDER BY kind, state`,
		Row: func(scan Scan) error {
			var count store.JobCount
			err := scan((*string)(&count.Kind), (*string)(&count.State), &count.Count, &cell{&count.Oldest})
			counts = append(counts, count)
			return err
		},
	})
	return counts, err
}
