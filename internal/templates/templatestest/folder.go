// Package templatestest makes templates folders for tests.
package templatestest

import (
	"os"
	"path/filepath"
	"testing"
)

// Folder returns a temporary folder that holds the given texts, by their paths in it.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
