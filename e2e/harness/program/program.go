// Package program runs the assent command, in the test's process or as a built binary.
package program

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/cli"
)

// Result is how a command exited and what it printed.
type Result struct {
	Exit           int
	Stdout, Stderr string
}

// Run runs the command in this process. Its clock is the real one, however far a test has moved the server's.
func Run(ctx context.Context, env map[string]string, args ...string) Result {
	var stdout, stderr harness.Logs // a command's workers write too
	exit := cli.Run(ctx, cli.Process{Args: args, Environ: env, Stdout: &stdout, Stderr: &stderr})
	return Result{exit, stdout.String(), stderr.String()}
}

// Expect ends the test on another exit code.
func (r Result) Expect(t testing.TB, exit int) Result {
	t.Helper()
	if r.Exit != exit {
		t.Fatalf("got exit code %d, want %d:\n%s", r.Exit, exit, r.Printed())
	}
	return r
}

// Printed returns both outputs.
func (r Result) Printed() string { return r.Stdout + r.Stderr }

// JSON decodes the standard output, which must hold nothing else.
func (r Result) JSON(t testing.TB) harness.Object {
	t.Helper()
	return harness.Reply{Body: r.Stdout}.JSON(t)
}

// Output returns the standard output of a command that must succeed.
func Output(t testing.TB, env map[string]string, args ...string) string {
	t.Helper()
	return Run(t.Context(), env, args...).Expect(t, 0).Stdout
}

// Build makes the binary for a TestMain. As this package imports the command,
// a change to that makes go test's cached result stale.
// When scripts/test runs the whole suite, it builds one binary for all packages.
func Build() (path string, remove func()) {
	if built := os.Getenv("ASSENT_TEST_BINARY"); built != "" {
		return built, func() {}
	}
	folder, err := os.MkdirTemp("", "assent-program")
	if err != nil {
		log.Fatal(err)
	}
	path, remove = filepath.Join(folder, "assent"), func() { _ = os.RemoveAll(folder) }
	// Linking is quicker without debugging information.
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "github.com/assent-mail/assent/cmd/assent").CombinedOutput()
	if err != nil {
		remove()
		log.Fatalf("building assent: %v\n%s", err, output)
	}
	return path, remove
}

// Environ is the variables as exec.Cmd takes them. It is never nil, so the process inherits none.
func Environ(env map[string]string) []string {
	pairs := []string{}
	for name, value := range env {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}
