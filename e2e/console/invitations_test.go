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
	b.press("Invite the unconfirmed").shows("nobody to invite").fits("invite-nobody").open("/console/invitations")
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
	b.find(ben).shows("Invited to confirm The Weekly", "did not answer an invitation")
	b.open("/console/readers?list=weekly&status=confirmed&policy_version=2026-09").shows(ana)
}

func TestTheOverviewShowsWhatRemindersWon(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+"remind_after = \"1h\"\n"))
	s.SignUp(t, ana)
	s.SignUp(t, ben)
	s.Clock.Advance(time.Hour + time.Minute)
	s.SMTP.Wait(t, ben)
	s.Confirm(t, s.NextMail(t, ana).Link)
	o := newOperator(t, s)
	o.open("/console").shows("Reminders won 1 confirmation, from 2 reminders sent.")
	o.find(ana).shows("Reminded to confirm The Weekly")
}
