// Package resendsync_test checks that Resend and the ledger stay in step, by
// driving the real server against the fake of Resend.
package resendsync_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 6) }
