package privacy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func (s site) exec(t *testing.T, statement string, args ...any) {
	t.Helper()
	if _, err := s.db.Exec(statement, args...); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

// count counts the rows of "table" or "table WHERE ...".
func (s site) count(t *testing.T, from string) int {
	t.Helper()
	return harness.CountRows(t, s.db, from)
}

func (s site) dump(t *testing.T) string {
	t.Helper()
	return strings.Join(s.Dump(t), "\n")
}

// files is every byte in the data folder: on SQLite, the database and its log.
func (s site) files(t *testing.T) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(s.Env["ASSENT_DATA_DIR"], "*")) // the pattern is well-formed
	var all strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(content)
	}
	return all.String()
}

// expectStored shows that expectNoTrace looks where these texts are.
func (s site) expectStored(t *testing.T, texts ...string) {
	t.Helper()
	tables, files := s.dump(t), s.files(t)
	for _, text := range texts {
		if !strings.Contains(tables, text) || s.Database == harness.SQLite && !strings.Contains(files, text) {
			t.Errorf("%q is not stored", text)
		}
	}
}

func (s site) expectNoTrace(t *testing.T, texts ...string) {
	t.Helper()
	expectNoText(t, "a table", s.dump(t), texts...)
	expectNoText(t, "the database's files", s.files(t), texts...)
	expectNoText(t, "the log", s.Logs.String(), texts...)
}

// expectNoChange runs steps that must leave every table as it was, and send no mail.
func (s site) expectNoChange(t *testing.T, steps func()) {
	t.Helper()
	s.drainMail(t)
	before, mails := s.dump(t), s.SMTP.Count()
	steps()
	s.drainMail(t)
	expect.Equal(t, "mails sent", s.SMTP.Count(), mails)
	expect.Equal(t, "the database", s.dump(t), before)
}

// personalTables are those that an erasure changes. Subscribers come first, as they guard the ledger.
var personalTables = []string{"subscribers", "subscriptions", "sync_states", "consent_events", "attempts", "events", "erasures", "user_addresses", "kept_suppressions"}

// backUp copies the rows aside, which works alike on both databases. No job may be waiting.
func (s site) backUp(t *testing.T) (restore func()) {
	t.Helper()
	saved := map[string][][]any{}
	for _, table := range personalTables {
		saved[table] = harness.Rows(t, s.db, `SELECT * FROM `+table)
	}
	return func() {
		t.Helper()
		for _, table := range personalTables {
			s.exec(t, s.Dialect(`PRAGMA secure_delete = 1; `, ``)+`DELETE FROM `+table)
		}
		for _, table := range personalTables {
			for _, row := range saved[table] {
				marks := make([]string, len(row))
				for i := range marks {
					marks[i] = fmt.Sprint("$", i+1)
				}
				s.exec(t, `INSERT INTO `+table+` VALUES (`+strings.Join(marks, ", ")+`)`, row...)
			}
		}
	}
}
