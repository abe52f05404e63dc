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

func TestARestoreInvitesNobodyTwiceAndNamesWhoHadMoved(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).Restart(t)
		s.ImportAs(t, "weekly", "confirmed", ana, ben, cy)
		s.Join(t, fay, "weekly")
		mover := s.Subscriber(t, fay)["id"].(string)
		backUp(t, s)

		s.ImportAs(t, "weekly", "confirmed", dee, eve)
		s.SMTP.RefuseRecipient(cy, "451 4.7.1 Greylisted")
		s.Invite(t, "weekly", "outdated")
		s.AwaitRows(t, "invitations WHERE delivery = 'sent'", 4)
		s.Call(t, "/v1/invitations/stop", object{"list": "weekly"})
		s.AwaitRows(t, "invitations WHERE delivery = 'failed'", 1)
		s.Erase(t, object{"email": ben})
		s.Call(t, "/v1/subscriptions", object{"email": gus, "consent": true, "list": "weekly", "replaces": fay})
		s.Confirm(t, s.SMTP.Wait(t, gus).Link)

		restoreBackup(t, s)
		for range 2 { // It says the same when it is run again.
			run(t, s, "assent restore finish --log assent.log.1", 0, "changed their address", "/console/readers/"+mover)
		}
		s = s.Restart(t)
		s.ExpectEligibility(t, "weekly", map[string]string{fay: "unsubscribed"})
		expect.Equal(t, "the source", s.Ledger(t, fay)[1]["source"], "restore:moved")
		expect.Equal(t, "invitations, without the erased reader's", s.Count(t, "invitations"), 3)
		run(t, s, "assent erase "+eve, 0, `"found":true`) // Her invitation is all that is stored of her.

		s.SMTP.TakeAll()
		s.JoinByCode(t, ana, "weekly") // Her link is gone, so the form must let her agree.
		s.ImportAs(t, "weekly", "confirmed", dee)
		expect.Equal(t, "who was never mailed", s.Invite(t, "weekly", "outdated"), 1)
	})
}

func TestARestoreKeepsTheOptOutOfAnInviteeWhoIsNoLongerStored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).Restart(t)
		s.ImportAs(t, "weekly", "pending", ana)
		backUp(t, s)

		s.ImportAs(t, "weekly", "pending", ben, cy, dee)
		s.Invite(t, "weekly", "pending")
		s.AwaitRuns(t, "weekly")
		s.AwaitRows(t, "jobs", 0)
		s.Clock.Advance(40 * 24 * time.Hour)
		s.AwaitRows(t, "subscribers", 0)
		s.OptOutByHeader(t, s.SMTP.Wait(t, ana))
		s.OptOutByHeader(t, s.SMTP.Wait(t, ben))

		restoreBackup(t, s)
		run(t, s, "assent restore finish --log assent.log.1", 0, "is finished")
		s = s.Restart(t)
		s.OptOutByHeader(t, s.SMTP.Wait(t, cy)) // The backup never had this link's subscriber.
		s.ImportAs(t, "weekly", "confirmed", ana, ben, cy, dee)
		expect.Equal(t, "who is subscribed", s.Count(t, "subscriptions WHERE status = 'confirmed'"), 1)
		s.ExpectEligibility(t, "weekly", map[string]string{dee: "confirmed"})
	})
}
