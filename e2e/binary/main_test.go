// Package binary_test builds the assent command and runs it as an operator would.
package binary_test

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
