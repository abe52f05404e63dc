package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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

// JobCounts implements store.AdminQueries. It names each group,
// because for GROUP BY or ORDER BY, SQLite would sort all jobs in memory.
func (s *Store) JobCounts(ctx context.Context) (counts []store.JobCount, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT DISTINCT kind, state FROM jobs`,
		Row: func(scan Scan) error {
			var count store.JobCount
			err := scan((*string)(&count.Kind), (*string)(&count.State))
			counts = append(counts, count)
			return err
		},
	})
	if err != nil || len(counts) == 0 {
		return nil, err
	}
	slices.SortFunc(counts, func(a, b store.JobCount) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.State, b.State))
	})
	var columns []string
	var args, into []any
	for i := range counts {
		group := fmt.Sprintf(`FILTER (WHERE kind = $%d AND state = $%d)`, len(args)+1, len(args)+2)
		columns = append(columns, `count(*) `+group, `min(created_at) `+group)
		args = append(args, string(counts[i].Kind), string(counts[i].State))
		into = append(into, &counts[i].Count, &cell{&counts[i].Oldest})
	}
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT ` + strings.Join(columns, ", ") + ` FROM jobs`, Args: args,
		Row: func(scan Scan) error { return scan(into...) },
	})
	return slices.DeleteFunc(counts, func(count store.JobCount) bool { return count.Count == 0 }), err
}
