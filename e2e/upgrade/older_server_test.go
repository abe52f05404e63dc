package upgrade_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Where an older server still finds the tables, each of its commands and workers reads one of these first.
func TestAnOlderServerThatKeepsRunningCanDoNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		reads := []string{`SELECT doubt_until FROM subscribers`, `SELECT handed_over_at FROM attempts`, `SELECT in_doubt FROM jobs`}
		for _, read := range reads {
			s.exec(read)
		}
		expect.NoError(t, s.migrate())
		for _, read := range reads {
			if _, err := s.SQL(t).Exec(read); err == nil {
				t.Errorf("%s still works", read)
			}
		}
	})
}
