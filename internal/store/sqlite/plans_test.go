package sqlite

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/store/sqlstore"
	"github.com/assent-mail/assent/internal/store/storetest"
)

var (
	// Only a parameter's list, and the rows that pageOf has found, may be read whole.
	harmlessScan = regexp.MustCompile(`^SCAN (json_each|found)\b`)
	// A search by a range alone is a scan by another name.
	equality = regexp.MustCompile(`\(\w+=\?`)
	// These walk an index in its own order, and stop at a limit; the statistics stop at today.
	walks = map[*regexp.Regexp]*regexp.Regexp{
		regexp.MustCompile(`ORDER BY expires_at LIMIT`):  regexp.MustCompile(`^SEARCH attempts USING INDEX attempts_by_deadline \(expires_at>\? AND`),
		regexp.MustCompile(`ORDER BY remind_at LIMIT`):   regexp.MustCompile(`^SEARCH subscriptions USING COVERING INDEX subscriptions_to_remind`),
		regexp.MustCompile(`(?s)reason IS .* LIMIT`):     regexp.MustCompile(`^(SCAN|SEARCH) sql_requests USING INDEX sql_requests_(waiting|refused)`),
		regexp.MustCompile(`ORDER BY kept_until LIMIT`):  regexp.MustCompile(`^SEARCH seen USING COVERING INDEX seen_by_age`),
		regexp.MustCompile(`ORDER BY occurred_at LIMIT`): regexp.MustCompile(`^SEARCH events USING INDEX events_refusals`),
		regexp.MustCompile(`ORDER BY seq (DESC )?LIMIT`): regexp.MustCompile(`^(SCAN|SEARCH) (feed|oldest|CONSTANT)`),
		regexp.MustCompile(`ORDER BY id (DESC )?LIMIT`):  regexp.MustCompile(`^(SEARCH actions USING PRIMARY KEY \(id<|SEARCH inbox .*\(id<|SEARCH subscribers USING PRIMARY KEY \(id>)`),
		regexp.MustCompile(`ORDER BY state.* LIMIT`):     regexp.MustCompile(`^SEARCH jobs USING INDEX jobs_parked .*\(state,id\)`),
		regexp.MustCompile(`FROM stats WHERE day >=`):    regexp.MustCompile(`^SEARCH stats USING PRIMARY KEY \(day>`),
		// The agenda reads the first entry of each range.
		regexp.MustCompile(`^WITH RECURSIVE kinds`): regexp.MustCompile(`^(SCAN (kinds|states)$|\w+ (jobs|attempts) USING COVERING INDEX)`),
	}
)

func TestNoStatementScansATable(t *testing.T) {
	t.Parallel()
	d := newDriver(t, filepath.Join(t.TempDir(), "assent.db"))
	storetest.Exercise(t, sqlstore.New(d))

	searches := 0
	for _, pool := range []*statements{&d.reader, &d.writer} {
		for text := range pool.prepared.Range {
			steps := plan(t, d, text.(string))
			for _, step := range steps {
				if isWalk(text.(string), step) && !slices.Contains(steps, "USE TEMP B-TREE FOR ORDER BY") {
					continue
				}
				isSearch, isScan := strings.HasPrefix(step, "SEARCH"), strings.HasPrefix(step, "SCAN")
				if isScan && !harmlessScan.MatchString(step) || isSearch && (!equality.MatchString(step) || strings.Contains(step, "AUTOMATIC")) {
					t.Errorf("%s\nin: %s", step, text)
				} else if isSearch {
					searches++
				}
			}
		}
	}
	if searches == 0 {
		t.Error("no step searches an index, so plans must be worded otherwise now")
	}
}

func isWalk(statement, step string) bool {
	for limited, walk := range walks {
		if limited.MatchString(statement) && walk.MatchString(step) {
			return true
		}
	}
	return false
}

func plan(t *testing.T, d *driver, statement string) (steps []string) {
	t.Helper()
	const mostParameters = 64
	rows, err := d.writerConn.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+statement, make([]any, mostParameters)...)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var step string
		check(t, rows.Scan(new(int), new(int), new(int), &step))
		steps = append(steps, step)
	}
	check(t, rows.Err())
	return steps
}
