// Package recovery_test backs up, restores and copies with the real command, by the steps in docs/backup.md.
package recovery_test

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"testing"

	// Imported so that a change to the program makes go test's cached result stale.
	_ "github.com/assent-mail/assent/internal/cli"
)

// programs is the folder of the built command.
var programs string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) (err error) {
	// These tests mostly wait for the outbox, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	if programs, err = os.MkdirTemp("", "assent-recovery"); err != nil {
		return err
	}
	defer os.RemoveAll(programs)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "github.com/assent-mail/assent/cmd/assent")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	m.Run()
	return nil
}
