package binary_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
)

func deploy(t *testing.T, db harness.Database) *harness.Deployment {
	t.Helper()
	return harness.DeployEmpty(t, db, harness.Options{Config: "[limits]\nip_per_minute = 0\nsurge_per_hour = 0\n"})
}

func reader(number int) string { return fmt.Sprintf("reader%d@example.org", number) }

func (p *process) awaitOutput(t *testing.T, words string) {
	t.Helper()
	harness.Eventually(t, "the process prints "+words, func() bool { return strings.Contains(p.output(), words) })
}

func (p *process) expectUnsaid(t *testing.T, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(p.output(), secret) {
			t.Errorf("the process printed %q", secret)
		}
	}
}
