package apps_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	welcomeJobs = "jobs WHERE kind = 'welcome'"
	welcoming   = "reply_to = \"help@example.org\"\n" + top + weekly + `welcome_template = "welcome"
from = "Weekly Desk <weekly@example.org>"
reply_to = "editor@example.org"
` + german + offers
)

// finishWelcomes moves the clock past their retries.
func finishWelcomes(t *testing.T, s *harness.Replica) {
	t.Helper()
	harness.Eventually(t, "no welcome waits", func() bool {
		if s.Count(t, "jobs WHERE lease IS NOT NULL") == 0 {
			s.Clock.Advance(200 * time.Millisecond)
		}
		return s.Count(t, welcomeJobs) == 0
	})
}

func TestAWelcomeFollowsAConfirmationOnceAndLetsTheReaderLeave(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(welcoming)))
		s := both[0]
		p := s.OpenLink(t, signUpWith(t, s, ana, object{"lists": []string{"weekly", "offers"}, "first_name": "Ana", "locale": "de"}).Link)
		expect.Equal(t, "welcomes before the confirmation", s.Count(t, welcomeJobs), 0)
		atOnce(6, func(i int) harness.Reply { return p.PostTo(both[i%2]) })
		welcome := s.SMTP.Wait(t, ana)
		expect.Text(t, welcome.Text, "Ana", "Der Wochenbrief")

		oneClick := strings.Trim(welcome.Header.Get("List-Unsubscribe"), "<>")
		expect.Equal(t, "the link in the text", welcome.Link, oneClick)
		s.Do(t, http.MethodPost, oneClick, welcome.Header.Get("List-Unsubscribe-Post"), "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_in weekly", "opt_in offers", "opt_out weekly")

		importReader(t, s, cy)
		expectLedger(t, s, cy, "imported weekly")
		finishWelcomes(t, s)
		c := startClaim(t, s, "42", ben, ticked("weekly"))
		s.SMTP.DropNextReply()
		consumeLink(t, s, c.Link).Expect(t, http.StatusOK)
		finishWelcomes(t, s)
		// Ben's welcome lost its reply, and a second copy is better than none.
		expect.Equal(t, "mails", []int{len(s.SMTP.Messages(ana)), len(s.SMTP.Messages(ben)), len(s.SMTP.Messages(cy))}, []int{2, 3, 0})
	})
}

func TestNoWelcomeGoesToSomeoneWhoHasLeftSince(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(welcoming))
		const returner = "dee@example.org"
		joinUnwelcomed := func(email string) {
			m := signUpWith(t, s, email, nil)
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
			s.Confirm(t, m.Link)
		}
		for _, email := range []string{ana, ben, cy, returner} {
			joinUnwelcomed(email)
		}
		s.AwaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 4)
		s.Leave(t, ana, "weekly")
		s.Bounce(t, ben)
		s.Erase(t, object{"email": cy})
		s.Leave(t, returner, "")
		// Another spelling gets past the greylisting, and is the same reader.
		s.Confirm(t, signUpWith(t, s, "Dee@example.org", nil).Link)

		s.AwaitRows(t, "jobs WHERE lease IS NOT NULL", 0)
		for _, email := range []string{ana, ben, cy, returner} {
			s.SMTP.RefuseRecipient(email, "")
		}
		finishWelcomes(t, s)
		for email, want := range map[string]int{ana: 1, ben: 1, cy: 1, returner: 2} {
			expect.Equal(t, "mails to "+email, len(s.SMTP.Messages(email)), want)
		}
	})
}

func TestAWelcomeGoesOnceThroughResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(welcoming))
		fake := d.MailThroughResend(t, resendtest.Options{TopicLag: -1, RefusalUsesKey: true})
		s := withTwin(t, d.Start(t))[0]
		join := func(email string, meanwhile func()) {
			postSignup(t, s, email, nil).Expect(t, http.StatusAccepted)
			s.Drain(t)
			meanwhile()
			_, link, _ := strings.Cut(fake.MailsTo(email)[0].Text, "\n"+harness.Origin)
			s.Confirm(t, strings.Fields(link)[0])
		}

		join(ana, func() { fake.Script(resendtest.Drop().AfterEffect()) })
		finishWelcomes(t, s)
		requests := fake.Requests()
		expect.Equal(t, "requests", len(requests), 3)
		expect.Equal(t, "the retry", requests[2].Key+string(requests[2].Body), requests[1].Key+string(requests[1].Body))
		expect.Text(t, string(requests[2].Body), "weekly@example.org", "editor@example.org", "List-Unsubscribe=One-Click")

		join(ben, func() { fake.SetQuotas(fake.MailCount(), 0) })
		s.AwaitLog(t, "quota is used up", 1)
		fake.SetQuotas(0, 0)
		finishWelcomes(t, s)
		expect.Equal(t, "mails", []int{len(fake.MailsTo(ana)), len(fake.MailsTo(ben))}, []int{2, 2})
	})
}

func TestEachListHasItsOwnSender(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(welcoming))
		expectSender := func(m *harness.Mail, from, replyTo string) {
			t.Helper()
			expect.Equal(t, "the envelope", m.From, from)
			expect.Text(t, m.Header.Get("From"), from)
			expect.Text(t, m.Header.Get("Reply-To"), replyTo)
		}
		m := signUpWith(t, s, ana, nil)
		expectSender(m, "weekly@example.org", "editor@example.org")
		s.Confirm(t, m.Link)
		expectSender(s.SMTP.Wait(t, ana), "weekly@example.org", "editor@example.org")
		expectSender(signUpWith(t, s, ben, object{"lists": []string{"offers"}}), "news@example.org", "help@example.org")
		expectSender(startClaim(t, s, "42", cy, ticked("weekly")).Mail, "news@example.org", "help@example.org")
	})
}

func TestWelcomesThatACrashLeftInHandAreSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(welcoming))
		m := signUpWith(t, s, ana, nil)
		s.SMTP.RefuseRecipient(ana, "450 4.2.0 Greylisted")
		s.Confirm(t, m.Link)
		s.AwaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 1)
		s.Stop()
		if _, err := s.DB.Exec(`UPDATE jobs SET lease = id, run_at = created_at`); err != nil { // as kill -9 leaves it
			t.Fatal(err)
		}
		s.SMTP.RefuseRecipient(ana, "")
		finishWelcomes(t, s.Start(t))
		expect.Equal(t, "mails", len(s.SMTP.Messages(ana)), 2)
	})
}

func TestARefusedOrLateWelcomeStaysListedAndCanBeRetried(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(welcoming))
		const deadWelcomes = welcomeJobs + " AND state = 'dead'"
		for email, reply := range map[string]string{ana: "550 5.2.2 Mailbox full", ben: "450 4.2.0 Greylisted", cy: "550 5.1.1 Unknown"} {
			m := signUpWith(t, s, email, nil)
			s.SMTP.RefuseRecipient(email, reply)
			s.Confirm(t, m.Link)
		}
		s.AwaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 3)
		pass(t, s, 73*time.Hour)
		s.AwaitRows(t, deadWelcomes, 3)
		expect.Text(t, program.Output(t, s.Env, "outbox", "list"), "Mailbox full", "within three days", "Greylisted")
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", cy: "suppressed"})
		s.Erase(t, object{"email": cy})
		expect.Equal(t, "welcomes after an erasure", s.Count(t, deadWelcomes), 2)

		// The command has the real clock.
		s.Stop()
		s.Clock.Advance(-73 * time.Hour)
		s.SMTP.RefuseRecipient(ana, "")
		s.SMTP.RefuseRecipient(ben, "")
		program.Output(t, s.Env, "outbox", "retry", "--state", "dead")
		finishWelcomes(t, s.Start(t))
		expect.Equal(t, "mails", []int{len(s.SMTP.Messages(ana)), len(s.SMTP.Messages(ben))}, []int{2, 2})
	})
}
