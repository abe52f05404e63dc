package privacy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestCommandsRefuseBadInputInPlainWords(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		restore := s.backUp(t)
		receipt := s.assent(t, "erase", ana).expectExit(t, 0).stdout
		restore()

		const failed, misused = 1, 2
		s.expectNoChange(t, func() {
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
				{[]string{"erase", ana, "--receipt", writeFile(t, receipt)}, misused, "or else --receipt"},
				{[]string{"erase", "--keep=proof", "--receipt", writeFile(t, receipt)}, misused, "--keep"},
				{[]string{"erase", ana, "--keep=all"}, failed, "fingerprint, proof or nothing"},
				{[]string{"erase", "--json", "ana"}, failed, "not an email address"},
				{[]string{"erase", "--receipt", filepath.Join(t.TempDir(), "missing")}, failed, "no such file"},
				{[]string{"erase", "--receipt", writeFile(t, "")}, failed, "holds no receipt"},
				{[]string{"erase", "--receipt", writeFile(t, receipt+receipt[:40])}, failed, "receipt 2 "},
				{[]string{"erase", "--receipt", writeFile(t, receipt+`{"email": "`+ben+`"}`)}, failed, "Receipt 2 "},
			} {
				got := s.assent(t, bad.args...)
				if got.exit != bad.exit || got.stdout != "" {
					t.Errorf("%q: got %+v, want exit code %d and no result", bad.args, got, bad.exit)
				}
				expectInOrder(t, got.stderr, "assent: ", bad.words)
			}
		})

		s.Env["ASSENT_SECRET_KEY"] = "another-secret-key-0123456789abcdef"
		s.expectNoChange(t, func() { expectInOrder(t, s.assent(t, "erase", ana).expectExit(t, failed).stderr, "ASSENT_SECRET_KEY") })
	})
}

func TestCommandsMakeNothingInAFolderWithNoDatabase(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for _, dataDir := range []string{folder, filepath.Join(folder, "assent-data")} {
		for _, args := range [][]string{{"proof", ana}, {"erase", ana}, {"ledger", "verify"}} {
			expectInOrder(t, run(t, map[string]string{"ASSENT_DATA_DIR": dataDir}, args...).expectExit(t, 1).stderr, "there is no database", dataDir)
		}
	}
	if made, err := os.ReadDir(folder); err != nil || len(made) > 0 {
		t.Errorf("the folder holds %v (error: %v)", made, err)
	}
}
