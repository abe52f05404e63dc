package upgrade_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnUpgradeGivesEachSubscriptionItsSourceAndDate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		expect.NoError(t, s.migrate())
		upgraded := s.SQL(t)
		for among, holds := range map[string]string{
			`basis = 'double_opt_in'`:                          `source = 'form'`,
			`basis = 'imported'`:                               `source = 'import:file'`,
			`status = 'confirmed' AND basis = 'double_opt_in'`: `status_at = confirmed_at`,
			`status = 'pending'`:                               `status_at = mailed_at AND source = 'form'`,
			`status = 'unsubscribed' AND basis IS NOT NULL`:    `status_at = opted_out_at`,
			`opt_out_undated`:                                  `status_at < opted_out_at AND source = 'import:file'`,
		} {
			all := harness.CountRows(t, upgraded, `subscriptions WHERE `+among)
			expect.Equal(t, "some have "+among, all > 0, true)
			expect.Equal(t, among+" with "+holds, harness.CountRows(t, upgraded, `subscriptions WHERE `+among+` AND `+holds), all)
		}
		expect.Equal(t, "the total of bounced readers", harness.CountRows(t, upgraded, `stats WHERE step = 'stopped' AND count = 1`), 1)
	})
}
