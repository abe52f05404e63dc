package resendsync_test

import (
	"fmt"
	"slices"
)

func (s *site) rows(query string) (all [][]any) {
	s.t.Helper()
	rows, err := s.db.Query(query)
	s.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.must(err)
	for rows.Next() {
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		s.must(rows.Scan(into...))
		all = append(all, row)
	}
	s.must(rows.Err())
	return all
}

func (s *site) count(from string) (n int) {
	s.t.Helper()
	s.must(s.db.QueryRow(`SELECT count(*) FROM ` + from).Scan(&n))
	return n
}

// dump is every row that a webhook or a reconciliation could touch.
func (s *site) dump() (lines []string) {
	s.t.Helper()
	for _, table := range []string{"subscribers", "subscriptions", "attempts", "consent_events", "events", "jobs", "webhooks", "marks"} {
		for _, row := range s.rows(`SELECT * FROM ` + table) {
			lines = append(lines, fmt.Sprintf("%s %v\n", table, row))
		}
	}
	slices.Sort(lines)
	return lines
}
