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

// Run is the command in this process, on the real clock.
func Run(ctx context.Context, env map[string]string, args ...string) (exit int, stdout, stderr string) {
	var out, complaints harness.Logs // a command's workers write too
	exit = cli.Run(ctx, cli.Process{Args: args, Environ: env, Stdout: &out, Stderr: &complaints})
	return exit, out.String(), complaints.String()
}

// Output is Run for a command that must succeed.
func Output(t testing.TB, env map[string]string, args ...string) string {
	t.Helper()
	exit, stdout, stderr := Run(t.Context(), env, args...)
	if exit != 0 {
		t.Fatalf("assent %s: exit code %d:\n%s%s", args, exit, stdout, stderr)
	}
	return stdout
}

// Build makes the binary for a TestMain. As this package imports the command,
// a change to that makes go test's cached result stale.
func Build() (path string, remove func()) {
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
