// Package deploy_test runs what is in deploy/ with the real programs.
// The tests tagged "packages" need root, and scripts/test-packages runs them.
package deploy_test

import (
	"os"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

const checkout = "../.."

// binary builds the command once, if a test needs it, and returns its path.
var binary = sync.OnceValue(func() (path string) {
	path, removeBinary = program.Build()
	return path
})

var removeBinary = func() {}

func TestMain(m *testing.M) {
	m.Run()
	removeBinary()
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	expect.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	expect.NoError(t, os.WriteFile(path, []byte(content), 0o600))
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
