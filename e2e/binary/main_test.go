// Package binary_test builds the assent command and runs it as an operator would.
package binary_test

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	// Imported so that a change to the program makes go test's cached result stale.
	_ "github.com/assent-mail/assent/internal/cli"
)

// program is the path of the built command.
var program string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) error {
	// These tests mostly wait for leases, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "assent-binary")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	program = filepath.Join(folder, "assent")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, "github.com/assent-mail/assent/cmd/assent")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	m.Run()
	return nil
}
