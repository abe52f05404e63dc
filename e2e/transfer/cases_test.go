package transfer_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// TestHardCases runs each line of a folder's expected.tsv into an empty database. A line has the files, the options,
// whether the import may stop, and the names at example.org that must and must not be mailable afterwards.
func TestHardCases(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("ASSENT_TEST_IMPORT_CASES")
	if folder == "" {
		t.Skip("set ASSENT_TEST_IMPORT_CASES to a folder of files and their expected.tsv")
	}
	expected, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	expect.NoError(t, err)
	for _, line := range strings.Split(strings.TrimRight(string(expected), "\n"), "\n")[1:] {
		cells := strings.Split(line, "\t")
		t.Run(cells[0]+" "+cells[1], func(t *testing.T) {
			t.Parallel()
			args := []string{"import", "--list", "weekly", "--consent-source", "the old form"}
			for name := range strings.SplitSeq(cells[0], "|") {
				args = append(args, filepath.Join(folder, name))
			}
			words := csv.NewReader(strings.NewReader(cells[1]))
			words.Comma = ' '
			options, _ := words.Read() // there may be none

			s := harness.Start(t, harness.SQLite, harness.Local(config))
			result := program.Run(t.Context(), s.Env, append(args, options...)...)
			if result.Exit != 0 {
				expect.Equal(t, "it may stop, with "+result.Printed(), cells[2], "yes")
				expect.Text(t, result.Stderr, "nothing was imported", "one answer to each question")
				expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)
				return
			}
			for column, want := range map[int]bool{3: true, 4: false} {
				for name := range strings.FieldsSeq(cells[column]) {
					expect.Equal(t, name+" is mailable", eligibility(t, s, "weekly", name+"@example.org") == "confirmed", want)
				}
			}
		})
	}
}
