// Package plant puts bugs into a build of assent, to prove that the checker
// finds them. The source stays as it is: the compiler is given an overlay.
package plant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/assent-mail/assent/faults/check"
)

// Bug replaces one piece of a file.
type Bug struct {
	Name string
	// Breaks is the rule that the checker must find broken.
	Breaks check.Rule
	// Says is in the violation's text, where the rule has several checks.
	Says   string
	Setup  string
	Faults []string
	// Rare bugs need a race of a few milliseconds, and so a longer run.
	Rare bool
	// AtOnset bugs show only in the mail that a fault strikes before the worker pauses, so they need many brief faults.
	AtOnset bool
	// Mixed bugs need the people who mix all features, and Upgrade bugs an earlier release.
	Mixed, Upgrade bool

	File, Old, New string
}

// Overlay writes the changed file to a folder, and returns the flag for go build.
// It fails unless the old text is in the file exactly once.
func (b Bug) Overlay(ctx context.Context, folder string) (flag string, err error) {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	original := filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), b.File)
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if found := strings.Count(string(source), b.Old); found != 1 {
		return "", fmt.Errorf("the bug %s no longer fits, so mend it in faults/plant: %s has this %d times:\n%s", b.Name, b.File, found, b.Old)
	}
	changed, overlay := filepath.Join(folder, "changed.go"), filepath.Join(folder, "overlay.json")
	mapping, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	return "-overlay=" + overlay, errors.Join(err,
		os.WriteFile(changed, []byte(strings.Replace(string(source), b.Old, b.New, 1)), 0o600), os.WriteFile(overlay, mapping, 0o600))
}
