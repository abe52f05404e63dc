package upgrade_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnUpgradeFindsEachReadersPolicyVersionAndWhoCanBeInvited(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		// This is what the first release stored for someone who was imported as unconfirmed.
		s.exec(`UPDATE subscriptions SET mailed_at = NULL, open_signup = NULL
			WHERE subscriber_id IN (SELECT id FROM subscribers WHERE email = 'waiting@example.org')`)
		confirmedHere := harness.CountRows(t, s.old, `subscriptions WHERE basis = 'double_opt_in'`)

		expect.NoError(t, s.migrate())
		upgraded := s.SQL(t)
		for where, want := range map[string]int{
			`policy_version IS NOT NULL`: confirmedHere,
			`policy_version IN (SELECT policy_version FROM consent_events AS line
				WHERE line.subscriber_id = subscriptions.subscriber_id AND line.list = subscriptions.list)`: confirmedHere,
			`imported_at IS NOT NULL AND subscriber_id IN (SELECT id FROM subscribers WHERE email = 'waiting@example.org')`: 1,
			`imported_at IS NOT NULL AND mailed_at IS NOT NULL`:                                                             0,
		} {
			expect.Equal(t, where, harness.CountRows(t, upgraded, `subscriptions WHERE `+where), want)
		}
	})
}
