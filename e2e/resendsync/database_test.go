package resendsync_test

import (
	"fmt"
	"slices"

	"github.com/assent-mail/assent/e2e/harness"
)

func (s *site) rows(query string) [][]any {
	s.t.Helper()
	return harness.Rows(s.t, s.db, query)
}

func (s *site) count(from string) int {
	s.t.Helper()
	return harness.CountRows(s.t, s.db, from)
}

// dump is every row that a webhook or a reconciliation could touch.
func (s *site) dump() (lines []string) {
	s.t.Helper()
	for _, table := range []string{"subscribers", "subscriptions", "attempts", "consent_events", "events", "jobs", "seen", "feed", "marks"} {
		for _, row := range s.rows(`SELECT * FROM ` + table) {
			lines = append(lines, fmt.Sprintf("%s %v\n", table, row))
		}
	}
	slices.Sort(lines)
	return lines
}
