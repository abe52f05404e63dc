package upgrade_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnUpgradeGivesEachAttemptItsOrigin(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		// The first release showed that it had reissued an attempt only by this difference.
		s.exec(`UPDATE attempts SET requested_at = (SELECT min(requested_at) FROM attempts) WHERE email = 'waiting@example.org'`)
		signups, verifications := harness.CountRows(t, s.old, `attempts WHERE flow = 'newsletter'`),
			harness.CountRows(t, s.old, `attempts WHERE flow = 'verification'`)

		expect.NoError(t, s.migrate())
		upgraded := s.SQL(t)
		for where, want := range map[string]int{
			`origin = 'reissue' AND email = 'waiting@example.org'`: 1,
			`origin = 'signup' AND flow = 'newsletter'`:            signups - 1,
			`origin = 'app' AND flow = 'verification'`:             verifications,
		} {
			expect.Equal(t, where, harness.CountRows(t, upgraded, `attempts WHERE `+where), want)
		}
	})
}
