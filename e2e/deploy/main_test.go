// Package deploy_test runs what is in deploy/ with the real programs.
// The tests tagged "packages" need root, and scripts/test-packages runs them.
package deploy_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	// Imported so that a change to the program makes go test's cached result stale.
	_ "github.com/assent-mail/assent/internal/cli"
)

const checkout = "../.."

// build makes the command once, and returns its path.
var build func() string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "assent-deploy")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	build = sync.OnceValue(func() string {
		program := filepath.Join(folder, "assent")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, checkout+"/cmd/assent").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, output)
		}
		return program
	})
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

// requireEnv reads a variable that one of the scripts sets.
func requireEnv(t *testing.T, name, script string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run this test with %s", name, script)
	}
	return value
}
