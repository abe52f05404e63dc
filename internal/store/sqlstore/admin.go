package sqlstore

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// Stats implements store.AdminQueries.
func (s *Store) Stats(ctx context.Context, since time.Time) ([]*store.Stat, error) {
	selectStats := `SELECT ` + stats.selected + ` FROM stats `
	return stats.all(ctx, s.driver.Read, selectStats+`WHERE day = $1 UNION ALL `+selectStats+`WHERE day >= $2 AND day <> $1`,
		store.Always, since)
}

// Jobs implements store.AdminQueries.
func (s *Store) Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error) {
	// With a plain "state =", the planner may walk a million held jobs in the order of their IDs to find no dead one.
	where, order := `(state, id) > ($3, $1) AND state <= $3`, `state, id`
	if filter.NewestFirst {
		where, order = `(state, id) < ($3, $1) AND state >= $3`, `state DESC, id DESC`
		page.After = cmp.Or(page.After, uuid.Max)
	}
	switch {
	case filter.State != store.Ready:
		where += ` AND state <> 'ready'` // so says the index
	case filter.NewestFirst: // ready jobs have no index in this order, and only the operator lists them
		where, order = `state = $3 AND id < $1`, `id DESC`
	default:
		where, order = `state = $3 AND id > $1`, `id`
	}
	const ofKind = ` AND ($4 = '' OR kind = $4 OR $4 LIKE '%-' AND substr(kind, 1, length($4)) = $4)`
	return jobs.all(ctx, s.driver.Read, selectJobs+`WHERE `+where+ofKind+` ORDER BY `+order+` LIMIT $2`,
		page.After, page.Limit, string(filter.State), string(filter.Kind))
}
