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

func (s *site) shell(script string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.folder, []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	if bin := os.Getenv("ASSENT_TEST_POSTGRES_BIN"); bin != "" {
		cmd.Env = []string{"PATH=" + filepath.Dir(binary) + ":" + bin + ":" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	}
	cmd.Env = append(cmd.Env, program.Environ(s.Env)...)
	return cmd
}

// run runs a script with the server's settings, and checks how it exits and what it says.
func (s *site) run(script string, exit int, words ...string) string {
	s.t.Helper()
	cmd := s.shell(script)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		s.t.Fatalf("%s\nended with %v, want exit code %d:\n%s", script, err, exit, output)
	}
	for _, word := range words {
		if !strings.Contains(string(output), word) {
			s.t.Errorf("%s\ndid not say %q:\n%s", script, word, output)
		}
	}
	return string(output)
}

func (s *site) write(name, text string) {
	s.t.Helper()
	expect.NoError(s.t, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600))
}

func (s *site) backUp() {
	s.t.Helper()
	if s.Database == harness.Postgres {
		s.run(documented(s.t, "Back up PostgreSQL"), 0)
		return
	}
	s.saveKey()
	s.run(documented(s.t, "Back up SQLite"), 0)
}

func (s *site) saveKey() {
	s.t.Helper()
	s.run(`mkdir -p saved; cp assent-data/secret.key saved/; rm -f first.db; assent backup first.db --key-copy - < saved/secret.key`, 0)
}

// restore stops the server, keeps its log and puts the backup in place, with any of the steps left out.
func (s *site) restore(without ...string) {
	s.t.Helper()
	s.Stop()
	s.write("assent.log.1", s.Logs.String())
	steps := "rm -rf assent-data.old\n" + documented(s.t, "Restore SQLite")
	if s.Database == harness.Postgres {
		s.Env["ASSENT_DATABASE_URL"], steps = pgtest.NewDatabase(s.t), documented(s.t, "Restore PostgreSQL")
	}
	for _, step := range without {
		steps = strings.Replace(steps, step, "", 1)
	}
	s.run(steps, 0)
}
