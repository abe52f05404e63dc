package operations_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const week = 7 * day

func weeklyUnder(policy string) string {
	return harness.NoLimits + strings.Replace(harness.Weekly, "policy-1", policy, 1) + "welcome_template = \"welcome\"\n"
}

func invitees(count int) (emails []string) {
	for i := range count {
		emails = append(emails, fmt.Sprintf("invitee%d@example.org", i))
	}
	return emails
}

// expectCounts wants these counts among an audience's answers.
func expectCounts(t *testing.T, answers any, want map[string]float64) {
	t.Helper()
	for name, count := range answers.(object) {
		expect.Equal(t, name, count.(float64), want[name])
	}
}

func TestReadersAgreeAgainAfterThePolicyChangesAndTheRestCanBeUnsubscribed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const fay, gus, hal = "fay@example.org", "gus@example.org", "hal@example.org"
		s := harness.Start(t, db, harness.Public(weeklyUnder("old")))
		for _, email := range []string{ana, ben, cy, dee, gus, hal} {
			s.JoinByCode(t, email)
			s.SMTP.Wait(t, email) // This is the welcome.
		}
		s.ImportAs(t, "weekly", "confirmed", eve, fay)
		s.Leave(t, gus, "weekly")
		s.Bounce(t, hal)
		s.AwaitRows(t, "jobs", 0)
		s = s.Reconfigure(t, weeklyUnder("new"))

		again := s.SignUp(t, ana)
		expect.Text(t, again.Text, "You stay subscribed")
		asked := s.OpenLink(t, again.Link).Says(http.StatusOK, "keep getting")
		expect.NoText(t, asked.Body, "Just close the page")
		asked.Press().ExpectAt("/newsletter/confirmed")
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		expect.Equal(t, "ana's versions", harness.Column(s.Ledger(t, ana), "policy_version"), []any{"old", "new"})
		before := s.ReadObject(t, "/v1/invitations?list=weekly")
		expect.Equal(t, "readers by version", harness.Column(harness.Objects(before["versions"]), "readers"), []any{1.0, 3.0})
		expect.Equal(t, "imported readers", before["imported"], 2.0)

		dry := s.Call(t, "/v1/invitations", object{"list": "weekly", "audience": "outdated", "dry_run": true})
		expect.Equal(t, "the dry run", dry.Expect(t, http.StatusOK).JSON(t), object{"count": 5.0})
		expect.Equal(t, "invitations after a dry run", s.Count(t, "invitations"), 0)
		expect.Equal(t, "the count", s.Invite(t, "weekly", "outdated"), 5)
		s.AwaitRuns(t, "weekly")
		expect.Equal(t, "the count of a repeat", s.Invite(t, "weekly", "outdated"), 0)

		s.Clock.Advance(week - time.Hour)
		s.Confirm(t, s.SMTP.Wait(t, ben).Link)
		s.OptOutByHeader(t, s.SMTP.Wait(t, cy))
		s.SMTP.Wait(t, eve)
		s.JoinByCode(t, eve) // An invited reader may use the form instead.
		expect.Fields(t, s.Ledger(t, ben)[1], object{"action": "opt_in", "source": "invitation", "policy_version": "new"})
		early := program.Output(t, s.Env, "invite", "unsubscribe", "--list", "weekly")
		expect.Text(t, early, "nobody to unsubscribe")

		s.Drain(t)
		s.Clock.Advance(2 * time.Hour)
		s.OpenLink(t, s.SMTP.Wait(t, dee).Link).Says(http.StatusOK, "expired", "Send me a new link")
		expectCounts(t, s.AwaitRuns(t, "weekly")["outdated"], map[string]float64{"invited": 5, "agreed": 2, "left": 1, "unanswered": 2})

		// Retention deletes the attempts, and the invitations still count.
		s.Clock.Advance(40 * day)
		s.AwaitRows(t, "attempts WHERE status <> 'consumed'", 0)
		expect.Equal(t, "the count after retention", s.Invite(t, "weekly", "outdated"), 0)
		removal := s.Call(t, "/v1/invitations/unsubscribe", object{"list": "weekly"}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "who did not answer", removal.JSON(t)["count"], 2.0)
		s.AwaitRuns(t, "weekly")
		s.ExpectEligibility(t, "weekly", map[string]string{
			ana: "confirmed", ben: "confirmed", eve: "confirmed", cy: "unsubscribed", dee: "unsubscribed", fay: "unsubscribed",
		})
		expect.Equal(t, "the source", s.Ledger(t, fay)[1]["source"], "invitation:unanswered")
		s.AwaitRows(t, "jobs", 0)
		for email, want := range map[string]int{ana: 3, ben: 3, cy: 3, dee: 3, eve: 2, fay: 1, gus: 2, hal: 2} {
			expect.Equal(t, "mails to "+email, len(s.SMTP.Messages(email)), want)
		}
		expect.Text(t, program.Output(t, s.Env, "invite", "status", "--list", "weekly"), "new (present)", "finished at 2 of 2")
	})
}

func TestTheUnconfirmedOfAnImportGetOneInvitation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const stranger, blocked = "stranger@example.org", "someone@blocked.example"
		archived := harness.Offers + "archived = true\n"
		s := harness.Start(t, db, harness.Public("[blocked]\ndomains = ['blocked.example']\n"+weeklyUnder("1")+archived))
		file := "email,status,created_at\n"
		for _, email := range []string{ana, ben, cy, dee, eve, blocked} {
			file += email + ",unconfirmed,2019-03-04T10:00:00Z\n"
		}
		importAll := func() { s.Import(t, "list=weekly&consent_source=form", file).Expect(t, http.StatusOK) }
		importAll()
		s.SignUp(t, stranger)
		s.Leave(t, eve, "")
		// The file's date is long past, and retention must not go by it.
		s.Clock.Advance(20 * day)
		s.AwaitRows(t, "attempts WHERE status = 'pending'", 0)

		s.Call(t, "/v1/invitations", object{"list": "offers", "audience": "pending"}).ExpectBadField(t, "list")
		s.Call(t, "/v1/invitations", object{"list": "none", "audience": "pending"}).ExpectBadField(t, "list")
		s.Call(t, "/v1/invitations", object{"list": "weekly", "audience": "unanswered"}).ExpectBadField(t, "audience")
		nobody := s.Call(t, "/v1/invitations", object{"list": "weekly", "audience": "outdated"})
		expect.Text(t, nobody.Expect(t, http.StatusAccepted).Body, "nobody to invite")

		expect.Equal(t, "the count", s.Invite(t, "weekly", "pending"), 4)
		s.AwaitRuns(t, "weekly")
		invitation := s.SMTP.Wait(t, ana)
		expect.Text(t, invitation.Text, "7 days", harness.WeeklyWording)
		expect.NoText(t, invitation.Text, "Someone asked")
		s.Confirm(t, invitation.Link)

		declined := s.SMTP.Wait(t, ben)
		optOut := strings.Trim(declined.Header.Get("List-Unsubscribe"), "<>")
		expect.Text(t, declined.Text, optOut)
		s.Browser(t).Open(optOut).Says(http.StatusOK, "no more invitations").Press().Says(http.StatusOK, "You’re unsubscribed")
		s.OpenLink(t, declined.Link).Says(http.StatusOK, "You unsubscribed")

		erased := s.SMTP.Wait(t, cy)
		s.Erase(t, object{"email": cy})
		s.OpenLink(t, erased.Link).Says(http.StatusOK, "didn’t work")
		s.OptOutByHeader(t, erased)
		s.LookUp(t, cy).Expect(t, http.StatusNotFound)
		expect.Equal(t, "invitations after the erasure", s.Count(t, "invitations"), 3)

		// Retention deletes the one who did not answer, and the same file brings her back.
		s.AwaitRows(t, "jobs", 0)
		s.Clock.Advance(40 * day)
		s.AwaitRows(t, "subscribers WHERE email = '"+dee+"'", 0)
		importAll()
		expect.Equal(t, "the count after another import", s.Invite(t, "weekly", "pending"), 0)
		s = s.Reconfigure(t, "[blocked]\ndomains = ['blocked.example']\n"+weeklyUnder("2"))
		expect.Equal(t, "the count under a new version", s.Invite(t, "weekly", "pending"), 0)
		s.ExpectMailed(t, stranger, ana, ana, ben, cy, dee)
		expect.Equal(t, "invitations in the funnel", s.Count(t, "stats WHERE source = 'invitation'"), 0)
	})
}

func TestStoppedInvitationsGoOnLaterAndNobodyGetsTwo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s, emails := harness.Start(t, db, harness.Public(harness.Weekly)), invitees(70)
		s.ImportAs(t, "weekly", "confirmed", emails...)
		s.SMTP.RefuseSender("550 5.7.1 Sender address rejected: not owned by user")
		s.Invite(t, "weekly", "outdated")
		s.AwaitLog(t, "mail not sent", 50)
		expect.Text(t, program.Output(t, s.Env, "invite", "stop", "--list", "weekly"), "Stopped")
		stopped := s.AwaitRuns(t, "weekly")
		expect.Fields(t, harness.Objects(stopped["runs"])[0], object{"state": "stopped", "reason": "operator"})
		expectCounts(t, stopped["outdated"], nil)

		s.SMTP.RefuseSender("")
		replicas := []*harness.Replica{s.Restart(t), s.Start(t)}
		expect.Text(t, program.Output(t, s.Env, "invite", "--list", "weekly", "--audience", "outdated"), "To be invited: 70.")
		replicas[1].Invite(t, "weekly", "outdated")
		expectCounts(t, s.AwaitRuns(t, "weekly")["outdated"], map[string]float64{"invited": 70, "open": 70})
		s.ExpectMailed(t, emails...)
	})
}

func TestInvitationsStopWhenTheyBounceOrAreReported(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s, emails := harness.Start(t, db, harness.Public(harness.Weekly)), invitees(150)
		s.ImportAs(t, "weekly", "confirmed", emails...)
		answer := func(reply string, to ...string) {
			for _, email := range to {
				s.SMTP.RefuseRecipient(email, reply)
			}
		}
		answer("550 5.1.1 No such user", emails[:75]...)
		answer("451 4.7.1 Greylisted", emails[149]) // This keeps a run from finishing before the test has looked.
		s.Invite(t, "weekly", "outdated")
		bounced := s.AwaitRuns(t, "weekly")
		expect.Fields(t, harness.Objects(bounced["runs"])[0], object{"state": "stopped", "reason": "bounces"})
		refused := s.Count(t, "jobs WHERE state = 'dead'")
		expect.Equal(t, "bounces", bounced["outdated"].(object)["bounced"].(float64), float64(refused))

		answer("", emails[:75]...)
		more := invitees(160)[150:]
		s.ImportAs(t, "weekly", "confirmed", more...)
		s.SMTP.TakeAll()
		s.Invite(t, "weekly", "outdated")
		var mailed []*harness.Mail
		harness.Eventually(t, "some more are mailed", func() bool {
			mailed = append(mailed, s.SMTP.TakeAll()...)
			return len(mailed) >= 3
		})
		s.Complain(t, mailed[0].To, s.Clock.Now())
		s.Call(t, "/v1/suppressions", object{"email": mailed[1].To, "reason": "complaint"}).Expect(t, http.StatusOK)
		s.PostAsRelay(t, "postmark", harness.APIKey, `{"RecordType": "SpamComplaint", "Email": "`+mailed[2].To+`"}`).Expect(t, http.StatusOK)
		reported := s.AwaitRuns(t, "weekly")
		expect.Fields(t, harness.Objects(reported["runs"])[0], object{"state": "stopped", "reason": "complaints"})
		expect.Equal(t, "complaints", reported["outdated"].(object)["complained"], 3.0)
	})
}

func TestInvitationsGoThroughResendInBatchesWithTheirOptOut(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Public(harness.Weekly))
	fake := d.MailThroughResend(t, resendtest.Options{})
	s, emails := d.Start(t), invitees(5)
	s.ImportAs(t, "weekly", "pending", emails...)
	s.Invite(t, "weekly", "pending")
	expectCounts(t, s.AwaitRuns(t, "weekly")["pending"], map[string]float64{"invited": 5, "open": 5})
	links := map[string]bool{}
	for _, email := range fake.Mails() {
		links[email.Headers["List-Unsubscribe"]] = true
	}
	expect.Equal(t, "different opt-out links", len(links), len(emails))
}

func TestInvitationsLeavePartOfResendsQuotaForLiveMail(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Public(harness.Weekly))
	fake := d.MailThroughResend(t, resendtest.Options{DailyQuota: 20})
	fake.UseQuota(3)
	s := d.Start(t)
	s.ImportAs(t, "weekly", "pending", invitees(30)...)
	s.Invite(t, "weekly", "pending")
	var run object
	harness.Eventually(t, "the run waits", func() bool {
		run = harness.Objects(s.ReadObject(t, "/v1/invitations?list=weekly")["runs"])[0]
		return run["reason"] == "quota"
	})
	expect.Fields(t, run, object{"state": "running", "done": 12.0})
	expect.Text(t, program.Output(t, s.Env, "invite", "status", "--list", "weekly"), "goes on by itself")
	s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
	harness.Eventually(t, "the signup's mail has gone", func() bool { return len(fake.Mails()) == 13 })

	fake.SetQuotas(0, 0)
	s.Clock.Advance(time.Hour)
	finished := s.AwaitRuns(t, "weekly")
	expectCounts(t, finished["pending"], map[string]float64{"invited": 30, "open": 30})
	expect.Equal(t, "the reason", harness.Objects(finished["runs"])[0]["reason"], nil)
}

func TestAnInvitationsOptOutWorksAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.Offers))
		s.ImportAs(t, "weekly", "pending", ana, ben, cy, dee, eve)
		s.ImportAs(t, "offers", "confirmed", dee) // Retention deletes only her subscription.
		s.Invite(t, "weekly", "pending")
		s.AwaitRuns(t, "weekly")
		mails := map[string]*harness.Mail{}
		for _, email := range []string{ana, ben, cy, dee, eve} {
			mails[email] = s.SMTP.Wait(t, email)
		}
		linkOf := func(email string) string { return strings.Trim(mails[email].Header.Get("List-Unsubscribe"), "<>") }
		s.AwaitRows(t, "jobs", 0)
		s.Clock.Advance(40 * day)
		s.AwaitRows(t, "subscribers", 1)
		s.AwaitRows(t, "subscriptions", 1)

		s.OptOutByHeader(t, mails[ana])
		s.OptOutByHeader(t, mails[ana])
		expect.Equal(t, "fingerprints", s.Count(t, "erasures"), 1)
		s.ImportAs(t, "weekly", "confirmed", ben)
		s.OptOutByHeader(t, mails[ben])
		for _, email := range []string{cy, dee} {
			s.Browser(t).Open(linkOf(email)).Says(http.StatusOK, "no more invitations").
				Press().Says(http.StatusOK, "You’re unsubscribed")
			s.Browser(t).Open(linkOf(email)).Says(http.StatusOK, "nothing more to do")
		}
		s.Browser(t).Open(linkOf(eve)) // A scanner's visit changes nothing.

		s.ImportAs(t, "weekly", "confirmed", ana, ben, cy, dee, eve)
		s.ExpectEligibility(t, "weekly", map[string]string{ben: "unsubscribed", dee: "unsubscribed", eve: "confirmed"})
		s.LookUp(t, ana).Expect(t, http.StatusNotFound)
		s.LookUp(t, cy).Expect(t, http.StatusNotFound)
		expect.Text(t, program.Output(t, s.Env, "access", ana), "Kept out of imported lists: Yes")

		// An erasure ends the link, also for somebody who comes back.
		s.Erase(t, object{"email": ana, "keep": "nothing"})
		s.ImportAs(t, "weekly", "confirmed", ana)
		s.OptOutByHeader(t, mails[ana])
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed"})
	})
}
