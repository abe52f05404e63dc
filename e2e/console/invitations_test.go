package console

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheOperatorInvitesFollowsAndUnsubscribesInABrowser(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+offers))
	s.ImportAs(t, "weekly", "confirmed", ana, ben)
	b := newTab(t, s).open("/console/invitations")
	b.press("Invite the unconfirmed").shows("nobody to invite")
	b.press("Ask readers to agree again").shows("Invite 2 readers to The Weekly?").fits("invite")
	b.press("Send the invitations").shows("Inviting 2 readers")
	s.AwaitRuns(t, "weekly")
	s.Confirm(t, s.SMTP.Wait(t, ana).Link)

	s.Clock.Advance(7*24*time.Hour + time.Minute)
	b = newTab(t, s).open("/console/invitations").shows("Agreed", "No answer in a week").fits("invitations")
	b.press("Unsubscribe who did not answer").shows("Unsubscribe 1 reader from The Weekly?").press("Unsubscribe them")
	s.AwaitRuns(t, "weekly")
	expectStatus(t, s, ana, "confirmed")
	expectStatus(t, s, ben, "unsubscribed")
}
