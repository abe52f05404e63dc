package resendsync_test

import (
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
