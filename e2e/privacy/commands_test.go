package privacy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestCommandsRefuseBadInputInPlainWords(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		restore := backUp(t, s)
		receipt := program.Run(t.Context(), s.Env, "erase", ana).Expect(t, 0).Stdout
		restore()

		const failed, misused = 1, 2
		expectNoChange(t, s, func() {
			for _, bad := range []struct {
				args  []string
				exit  int
				words string
			}{
				{[]string{"proof"}, misused, "<email>"},
				{[]string{"proof", "ana"}, failed, "not an email address"},
				{[]string{"proof", "--json", ben}, failed, "nothing is on record"},
				{[]string{"proof", "--json", "--html", ana}, failed, "not both"},
				{[]string{"ledger"}, misused, "verify"},
				{[]string{"erase"}, misused, "give an address"},
				{[]string{"erase", ana, ben}, misused, "unexpected argument"},
				{[]string{"erase", ana, "--receipt", harness.WriteFile(t, "receipts.jsonl", receipt)}, misused, "or else --receipt"},
				{[]string{"erase", "--keep=proof", "--receipt", harness.WriteFile(t, "receipts.jsonl", receipt)}, misused, "--keep"},
				{[]string{"erase", ana, "--keep=all"}, failed, "fingerprint, proof or nothing"},
				{[]string{"erase", "--json", "ana"}, failed, "not an email address"},
				{[]string{"erase", "--receipt", filepath.Join(t.TempDir(), "missing")}, failed, "no such file"},
				{[]string{"erase", "--receipt", harness.WriteFile(t, "receipts.jsonl", "")}, failed, "holds no receipt"},
				{[]string{"erase", "--receipt", harness.WriteFile(t, "receipts.jsonl", receipt+receipt[:40])}, failed, "receipt 2 "},
				{[]string{"erase", "--receipt", harness.WriteFile(t, "receipts.jsonl", receipt+`{"email": "`+ben+`"}`)}, failed, "Receipt 2 "},
			} {
				got := program.Run(t.Context(), s.Env, bad.args...)
				if got.Exit != bad.exit || got.Stdout != "" {
					t.Errorf("%q: got %+v, want exit code %d and no result", bad.args, got, bad.exit)
				}
				expect.InOrder(t, got.Stderr, "assent: ", bad.words)
			}
		})

		s.Env["ASSENT_SECRET_KEY"] = "another-secret-key-0123456789abcdef"
		expectNoChange(t, s, func() {
			expect.InOrder(t, program.Run(t.Context(), s.Env, "erase", ana).Expect(t, failed).Stderr, "ASSENT_SECRET_KEY")
		})
	})
}

func TestCommandsMakeNothingInAFolderWithNoDatabase(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for _, dataDir := range []string{folder, filepath.Join(folder, "assent-data")} {
		for _, args := range [][]string{{"proof", ana}, {"erase", ana}, {"ledger", "verify"}} {
			expect.InOrder(t, program.Run(t.Context(), map[string]string{"ASSENT_DATA_DIR": dataDir}, args...).Expect(t, 1).Stderr, "there is no database", dataDir)
		}
	}
	if made, err := os.ReadDir(folder); err != nil || len(made) > 0 {
		t.Errorf("the folder holds %v (error: %v)", made, err)
	}
}
