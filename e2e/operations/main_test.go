// Package operations_test checks, through the real server and commands, what lets an operator
// leave Assent alone: the surge hold, blocking, metrics, keys, the outbox and retention.
package operations_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 6) }
