// Package apps_test uses the real server as an application does: the feed and
// webhooks, verification with a checkbox, stated wordings, welcomes and test runs.
package apps_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 6) }
