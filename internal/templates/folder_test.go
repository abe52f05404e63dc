package templates

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/templates/templatestest"
)

func TestFilesFromWindowsAndFromAConfigMapAreRead(t *testing.T) {
	folder := templatestest.Folder(t, map[string]string{".git/HEAD": "", "mail/..data/a.txt": "\uFEFFone\r\ntwo"})
	path := filepath.Join(folder, "mail", "a.txt")
	if err := os.Symlink("..data/a.txt", path); err != nil {
		t.Fatal(err)
	}
	files, err := Read(folder, Mail)
	if err != nil || len(files) != 1 || files[0] != (File{Name: "a.txt", Path: path, Text: "one\ntwo"}) {
		t.Errorf("read %+v, %v", files, err)
	}
	if files, err := Read(folder, Pages); files != nil || err != nil {
		t.Errorf("a missing section gave %+v, %v", files, err)
	}
}

func TestWhatCannotBeUsedIsRefusedByItsPath(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"/mails: nothing uses this":      {"mails/a.txt": ""},
		"/mail/de: nothing uses this":    {"mail/de/a.txt": ""},
		"/mail/a.txt:2: not UTF-8":       {"mail/a.txt": "one\nM\xe4rz"},
		"/mail/a.txt: larger than 1 MiB": {"mail/a.txt": strings.Repeat("x", maxFile+1)},
	} {
		folder := templatestest.Folder(t, files)
		if _, err := Read(folder, Mail); err == nil || !strings.HasPrefix(err.Error(), folder+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
