// Package recovery_test backs up, restores and copies with the real command, by the steps in docs/backup.md.
package recovery_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// binary is the path of the built command.
var binary string

func TestMain(m *testing.M) {
	var remove func()
	binary, remove = program.Build()
	defer remove()
	harness.RunWaiting(m, 6)
}
