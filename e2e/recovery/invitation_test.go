package recovery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestARestoreKeepsAnInvitationsOptOutAndCountsNoLostAnswerAsSilence(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db)
		s.Configure(t, settings(false)+"remind_after = \"1h\"\n")
		s.Restart(t).ImportAs(t, "weekly", "confirmed", ana, ben, cy)
		s.Invite(t, "weekly", "outdated")
		s.AwaitRuns(t, "weekly")
		s.SignUp(t, dee, "offers")
		backUp(t, s)

		s.Confirm(t, s.SMTP.Wait(t, ana).Link)
		s.OptOutByHeader(t, s.SMTP.Wait(t, ben))
		restoreBackup(t, s)
		expectPaused(t, s.Restart(t))
		refused := s.Call(t, "/v1/invitations", object{"list": "weekly", "audience": "outdated"})
		refused.ExpectProblem(t, http.StatusServiceUnavailable, "restore_pending")
		run(t, s, "assent restore finish --log assent.log.1", 0, "is finished")

		late := s.SMTP.Wait(t, cy)
		s.OpenLink(t, late.Link).Says(http.StatusOK, "Send me a new link")
		s.OptOutByHeader(t, late)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", ben: "unsubscribed", cy: "unsubscribed"})
		expect.Equal(t, "planned reminders", s.Count(t, "subscriptions WHERE remind_at IS NOT NULL"), 0)

		s.Clock.Advance(8 * 24 * time.Hour)
		expect.Equal(t, "the count of another run", s.Invite(t, "weekly", "outdated"), 0)
		removal := s.Call(t, "/v1/invitations/unsubscribe", object{"list": "weekly"}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "who counts as silent", removal.JSON(t)["count"], 0.0)
	})
}
