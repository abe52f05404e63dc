package recovery_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

// documented is the first block of commands under a heading of the manual.
func documented(t *testing.T, heading string) string {
	t.Helper()
	manual, err := os.ReadFile("../../docs/backup.md")
	expect.NoError(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("the manual has no commands under %q", heading)
	}
	return block
}

func shell(t *testing.T, s *harness.Replica, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = folderOf(s), []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	if bin := os.Getenv("ASSENT_TEST_POSTGRES_BIN"); bin != "" {
		cmd.Env = []string{"PATH=" + filepath.Dir(binary) + ":" + bin + ":" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	}
	cmd.Env = append(cmd.Env, program.Environ(s.Env)...)
	return cmd
}

// run runs a script with the server's settings, and checks how it exits and what it says.
func run(t *testing.T, s *harness.Replica, script string, exit int, words ...string) string {
	t.Helper()
	cmd := shell(t, s, script)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%s\nended with %v, want exit code %d:\n%s", script, err, exit, output)
	}
	expect.Text(t, string(output), words...)
	return string(output)
}

func write(t *testing.T, s *harness.Replica, name, text string) {
	t.Helper()
	expect.NoError(t, os.WriteFile(filepath.Join(folderOf(s), name), []byte(text), 0o600))
}

func backUp(t *testing.T, s *harness.Replica) {
	t.Helper()
	if s.Database == harness.Postgres {
		run(t, s, documented(t, "Back up PostgreSQL"), 0)
		return
	}
	saveKey(t, s)
	run(t, s, documented(t, "Back up SQLite"), 0)
}

func saveKey(t *testing.T, s *harness.Replica) {
	t.Helper()
	run(t, s, `mkdir -p saved; cp assent-data/secret.key saved/; rm -f first.db; assent backup first.db --key-copy - < saved/secret.key`, 0)
}

// restoreBackup stops the server, keeps its log and puts the backup in place, with any of the steps left out.
func restoreBackup(t *testing.T, s *harness.Replica, without ...string) {
	t.Helper()
	s.Stop()
	write(t, s, "assent.log.1", s.Logs.String())
	steps := "rm -rf assent-data.old; BACKUP=backup.db; [ ! -d saved ] || cp saved/secret.key backup.db.key\n" +
		documented(t, "Restore SQLite")
	if s.Database == harness.Postgres {
		s.Env["ASSENT_DATABASE_URL"], steps = pgtest.NewDatabase(t), documented(t, "Restore PostgreSQL")
	}
	for _, step := range without {
		steps = strings.Replace(steps, step, "", 1)
	}
	run(t, s, steps, 0)
}
