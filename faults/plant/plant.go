// Package plant puts bugs into a build of assent, to prove that the checker
// finds them. The source stays as it is: the compiler is given an overlay.
package plant

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	// Flooded and WrongTimes are as in the rig's Setup.
	Flooded, WrongTimes bool

	File, Old, New string
}

// Overlay writes the changed file to a folder, and returns the flag for go build.
// It fails unless the old text is in the file exactly once.
func (b Bug) Overlay(ctx context.Context, folder string) (flag string, err error) {
	edits := []edit{{root: "GOMOD", file: b.File, old: b.Old, new: b.New}}
	if b.WrongTimes || slices.Contains(b.Faults, "replica-clock") {
		edits = append(edits, movableClock...)
	}
	if flag, err = overlay(ctx, folder, edits); err != nil {
		return "", fmt.Errorf("the bug %s: %w", b.Name, err)
	}
	return flag, nil
}

// edit replaces a piece of a file, or adds a file if old is empty. root is the variable of "go env" that says where.
type edit struct{ root, file, old, new string }

func overlay(ctx context.Context, folder string, edits []edit) (flag string, err error) {
	replace := map[string]string{}
	for i, e := range edits {
		original, text, err := e.apply(ctx)
		if err != nil {
			return "", err
		}
		replace[original] = filepath.Join(folder, fmt.Sprintf("changed-%d.go", i))
		if err := os.WriteFile(replace[original], []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	path := filepath.Join(folder, "overlay.json")
	mapping, _ := json.Marshal(map[string]map[string]string{"Replace": replace}) // strings always encode
	return "-overlay=" + path, os.WriteFile(path, mapping, 0o600)
}

func (e edit) apply(ctx context.Context) (path, text string, err error) {
	root, err := exec.CommandContext(ctx, "go", "env", e.root).Output()
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(strings.TrimSuffix(strings.TrimSpace(string(root)), "go.mod"), e.file)
	if e.old == "" {
		return path, e.new, nil
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	if found := strings.Count(string(source), e.old); found != 1 {
		return "", "", fmt.Errorf("an edit no longer fits, so mend it in faults/plant: %s has this %d times:\n%s", e.file, found, e.old)
	}
	return path, strings.Replace(string(source), e.old, e.new, 1), nil
}
