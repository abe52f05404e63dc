package privacy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func dumpTables(t *testing.T, s *harness.Replica) string {
	t.Helper()
	return strings.Join(s.Dump(t), "\n")
}

// dumpWithoutAudit leaves out the lines that an operator's request adds even if it changes nothing.
func dumpWithoutAudit(t *testing.T, s *harness.Replica) string {
	t.Helper()
	isAudit := func(row string) bool { return strings.HasPrefix(row, "actions:") }
	return strings.Join(slices.DeleteFunc(s.Dump(t), isAudit), "\n")
}

// expectStored shows that expectNotStored looks where these texts are.
func expectStored(t *testing.T, s *harness.Replica, texts ...string) {
	t.Helper()
	tables, files := dumpTables(t, s), s.DataFiles(t)
	for _, text := range texts {
		if !strings.Contains(tables, text) || s.Database == harness.SQLite && !strings.Contains(files, text) {
			t.Errorf("%q is not stored", text)
		}
	}
}

func expectNotStored(t *testing.T, s *harness.Replica, texts ...string) {
	t.Helper()
	expect.NoText(t, dumpTables(t, s), texts...)
	expect.NoText(t, s.DataFiles(t), texts...)
	expect.NoText(t, s.Logs.String(), texts...)
}

// expectNoChange runs steps that must leave every table but the audit's as it was, and send no mail.
func expectNoChange(t *testing.T, s *harness.Replica, steps func()) {
	t.Helper()
	drainMail(t, s)
	before, mails := dumpWithoutAudit(t, s), s.SMTP.Count()
	steps()
	drainMail(t, s)
	expect.Equal(t, "mails sent", s.SMTP.Count(), mails)
	expect.Equal(t, "the database", dumpWithoutAudit(t, s), before)
}

// personalTables are those that an erasure changes. Subscribers come first, as they guard the ledger.
var personalTables = []string{"subscribers", "subscriptions", "sync_states", "consent_events", "attempts", "events", "erasures", "user_addresses", "kept_suppressions"}

// backUp copies the rows aside, which works alike on both databases. No job may be waiting.
func backUp(t *testing.T, s *harness.Replica) (restore func()) {
	t.Helper()
	saved := map[string][][]any{}
	for _, table := range personalTables {
		saved[table] = harness.Rows(t, s.DB, `SELECT * FROM `+table)
	}
	return func() {
		t.Helper()
		for _, table := range personalTables {
			s.Exec(t, s.Dialect(`PRAGMA secure_delete = 1; `, ``)+`DELETE FROM `+table)
		}
		for _, table := range personalTables {
			for _, row := range saved[table] {
				marks := make([]string, len(row))
				for i := range marks {
					marks[i] = fmt.Sprint("$", i+1)
				}
				s.Exec(t, `INSERT INTO `+table+` VALUES (`+strings.Join(marks, ", ")+`)`, row...)
			}
		}
	}
}
