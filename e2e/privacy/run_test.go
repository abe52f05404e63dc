package privacy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// outcome is what a command did.
type outcome struct {
	exit           int
	stdout, stderr string
}

// run runs a command in this process. Its clock is the real one, however far a test has moved the server's.
func run(t *testing.T, env map[string]string, args ...string) outcome {
	exit, stdout, stderr := program.Run(t.Context(), env, args...)
	return outcome{exit, stdout, stderr}
}

// assent runs a command with the server's settings, beside the server.
func (s site) assent(t *testing.T, args ...string) outcome { return run(t, s.Env, args...) }

func (o outcome) expectExit(t *testing.T, exit int) outcome {
	t.Helper()
	if o.exit != exit {
		t.Fatalf("got exit code %d, want %d:\n%s%s", o.exit, exit, o.stdout, o.stderr)
	}
	return o
}

// json also insists that nothing else was printed.
func (o outcome) json(t *testing.T) object {
	t.Helper()
	return harness.Reply{Body: o.stdout}.JSON(t)
}

func writeFile(t *testing.T, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "receipts.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
