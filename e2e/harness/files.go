package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// WriteFile makes a file in a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	expect.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// DataFiles returns every byte in the data folder. On SQLite that is the database and its log.
func (d *Deployment) DataFiles(t testing.TB) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(d.Env["ASSENT_DATA_DIR"], "*")) // the pattern is well-formed
	var all strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		expect.NoError(t, err)
		all.Write(content)
	}
	return all.String()
}
