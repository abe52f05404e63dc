package upgrade_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnUpgradeKeepsTheConsolesActionsInTheAudit(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		lines := asItWasLeft(t, db).Start(t).ReadList(t, "/v1/audit?action=sign-in")
		expect.Equal(t, "lines", len(lines), 1)
		expect.Fields(t, lines[0], harness.Object{"key_name": "ASSENT_API_KEY", "via": "console", "detail": "Sign in"})
	})
}
