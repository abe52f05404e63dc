// Package privacy_test checks, through the real server and commands, that a
// reader can always leave, that their consent can be shown, and that they can be forgotten.
package privacy_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 6) }
