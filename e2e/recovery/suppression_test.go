package recovery_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheSuppressionOfAnErasedAddressSurvivesARestore(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db)
		s.Restart(t)
		erase := func(email, keep string) {
			s.Call(t, "/v1/erasures", object{"email": email, "keep": keep}).Expect(t, http.StatusOK)
		}
		for _, email := range []string{ana, ben, cy, dee, fay} {
			s.JoinByCode(t, email, "weekly")
		}
		s.Complain(t, ana, s.Clock.Now())
		s.Complain(t, fay, s.Clock.Now())
		s.Call(t, "/v1/suppressions/lift", object{"email": fay, "reason": "A slip."}).Expect(t, http.StatusOK)
		backUp(t, s)

		s.JoinByCode(t, eve, "weekly") // the backup has never heard of her
		for _, email := range []string{ben, dee, eve} {
			s.Complain(t, email, s.Clock.Now())
		}
		for _, email := range []string{ana, ben, cy, eve, fay} {
			erase(email, "fingerprint")
		}
		erase(dee, "nothing")
		s.Complain(t, cy, s.Clock.Now())
		restoreBackup(t, s)

		run(t, s, "assent restore finish --log assent.log*", 0, "is finished")
		s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{
			ana: "suppressed", ben: "suppressed", cy: "suppressed", eve: "suppressed", dee: "not_subscribed", fay: "not_subscribed",
		})
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)
	})
}

func TestTheBounceOfAnUnknownAddressSurvivesARestoreUntilItIsLifted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db)
		s.Restart(t)
		backUp(t, s)
		s.Call(t, "/v1/suppressions", object{"email": ana, "reason": "bounce"}).Expect(t, http.StatusOK)
		restoreBackup(t, s)

		run(t, s, "assent restore finish --log assent.log*", 0, "is finished")
		s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ana: "suppressed"})
		s.Call(t, "/v1/suppressions/lift", object{"email": ana, "reason": "Mended."}).Expect(t, http.StatusOK)
		s.ImportAs(t, "weekly", "confirmed", ana)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed"})
	})
}

func TestTheComplaintOfAnUnknownAddressKeepsItOutOfImportsAfterALift(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db)
		s.Restart(t)
		complain := func(email string) {
			s.Call(t, "/v1/suppressions", object{"email": email, "reason": "complaint"}).Expect(t, http.StatusOK)
		}
		const before, since = "before@reader.test", "since@reader.test"
		complain(before)
		backUp(t, s)
		complain(since)
		restoreBackup(t, s)
		run(t, s, "assent restore finish --log assent.log*", 0, "is finished")
		s.Restart(t)
		for _, email := range []string{before, since} {
			s.Call(t, "/v1/suppressions/lift", object{"email": email, "reason": "They asked."}).Expect(t, http.StatusOK)
			s.ImportAs(t, "weekly", "confirmed", email)
			s.ExpectEligibility(t, "weekly", map[string]string{email: "not_subscribed"})
		}
	})
}
