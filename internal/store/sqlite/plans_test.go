package sqlite

import (
	"path/filepath"
	"regexp"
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
)

func TestNoStatementScansATable(t *testing.T) {
	t.Parallel()
	d := newDriver(t, filepath.Join(t.TempDir(), "assent.db"))
	storetest.Exercise(t, sqlstore.New(d))

	searches := 0
	for _, pool := range []*statements{&d.reader, &d.writer} {
		for text := range pool.prepared.Range {
			for _, step := range plan(t, d, text.(string)) {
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
