package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/store"
)

// JobCounts implements store.AdminQueries. It first finds the groups and then counts
// each by name, because for GROUP BY or ORDER BY, SQLite would sort all jobs in memory.
func (s *Store) JobCounts(ctx context.Context) (counts []store.JobCount, err error) {
	for missed := true; missed; { // Jobs can move to a new group between the two reads.
		if counts, err = s.addJobGroups(ctx, counts); err != nil {
			return nil, err
		}
		if missed, err = s.countJobGroups(ctx, counts); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(counts, func(a, b store.JobCount) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.State, b.State))
	})
	return slices.DeleteFunc(counts, func(count store.JobCount) bool { return count.Count == 0 }), nil
}

func (s *Store) addJobGroups(ctx context.Context, groups []store.JobCount) ([]store.JobCount, error) {
	err := s.driver.Read(ctx, Query{SQL: `SELECT DISTINCT kind, state FROM jobs`, Row: func(scan Scan) error {
		var found store.JobCount
		err := scan((*string)(&found.Kind), (*string)(&found.State))
		if !slices.ContainsFunc(groups, func(g store.JobCount) bool { return g.Kind == found.Kind && g.State == found.State }) {
			groups = append(groups, found)
		}
		return err
	}})
	return groups, err
}

// countJobGroups fills the groups in, and reports whether any job is in none of them.
func (s *Store) countJobGroups(ctx context.Context, groups []store.JobCount) (missed bool, err error) {
	var uncounted int
	columns, into := []string{`count(*)`}, []any{&uncounted}
	var args []any
	for i := range groups {
		filter := fmt.Sprintf(`FILTER (WHERE kind = $%d AND state = $%d)`, len(args)+1, len(args)+2)
		columns = append(columns, `count(*) `+filter, `min(created_at) `+filter)
		args = append(args, string(groups[i].Kind), string(groups[i].State))
		into = append(into, &groups[i].Count, &cell{&groups[i].Oldest})
	}
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT ` + strings.Join(columns, ", ") + ` FROM jobs`, Args: args,
		Row: func(scan Scan) error { return scan(into...) },
	})
	for _, group := range groups {
		uncounted -= group.Count
	}
	return uncounted > 0, err
}
