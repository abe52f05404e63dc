package apps_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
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
func (s site) finishWelcomes(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "no welcome waits", func() bool {
		if s.count(t, "jobs WHERE lease IS NOT NULL") == 0 {
			s.Clock.Advance(200 * time.Millisecond)
		}
		return s.count(t, welcomeJobs) == 0
	})
}

func TestAWelcomeFollowsAConfirmationOnceAndLetsTheReaderLeave(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, welcoming).withTwin(t)
		s := both[0]
		p := s.open(t, s.signUp(t, ana, object{"lists": []string{"weekly", "offers"}, "first_name": "Ana", "locale": "de"}).Link)
		expect.Equal(t, "welcomes before the confirmation", s.count(t, welcomeJobs), 0)
		atOnce(6, func(i int) harness.Reply { return both[i%2].press(t, p) })
		welcome := s.SMTP.Wait(t, ana)
		expect.Text(t, welcome.Text, "Ana", "Der Wochenbrief")

		oneClick := strings.Trim(welcome.Header.Get("List-Unsubscribe"), "<>")
		expect.Equal(t, "the link in the text", welcome.Link, oneClick)
		s.Do(t, http.MethodPost, oneClick, welcome.Header.Get("List-Unsubscribe-Post"), "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_in weekly", "opt_in offers", "opt_out weekly")

		s.carryOver(t, cy)
		s.expectLedger(t, cy, "imported weekly")
		s.finishWelcomes(t)
		c := s.claim(t, "42", ben, ticked("weekly"))
		s.SMTP.DropNextReply()
		s.consumeToken(t, c.Link).Expect(t, http.StatusOK)
		s.finishWelcomes(t)
		// Ben's welcome lost its reply, and a second copy is better than none.
		expect.Equal(t, "mails", []int{len(s.SMTP.Messages(ana)), len(s.SMTP.Messages(ben)), len(s.SMTP.Messages(cy))}, []int{2, 3, 0})
	})
}

func TestNoWelcomeGoesToSomeoneWhoHasLeftSince(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, welcoming)
		const returner = "dee@example.org"
		joinUnwelcomed := func(email string) {
			m := s.signUp(t, email, nil)
			s.SMTP.RefuseRecipient(email, "450 4.2.0 Greylisted")
			s.confirm(t, m.Link)
		}
		for _, email := range []string{ana, ben, cy, returner} {
			joinUnwelcomed(email)
		}
		s.awaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 4)
		s.leave(t, ana, "weekly")
		s.bounce(t, ben)
		s.erase(t, object{"email": cy})
		s.leave(t, returner)
		// Another spelling gets past the greylisting, and is the same reader.
		s.confirm(t, s.signUp(t, "Dee@example.org", nil).Link)

		s.awaitRows(t, "jobs WHERE lease IS NOT NULL", 0)
		for _, email := range []string{ana, ben, cy, returner} {
			s.SMTP.RefuseRecipient(email, "")
		}
		s.finishWelcomes(t)
		for email, want := range map[string]int{ana: 1, ben: 1, cy: 1, returner: 2} {
			expect.Equal(t, "mails to "+email, len(s.SMTP.Messages(email)), want)
		}
	})
}

func TestAWelcomeGoesOnceThroughResend(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, welcoming)
		fake := sendThroughResend(t, d, resendtest.Options{RefusalUsesKey: true})
		s := launch(t, d).withTwin(t)[0]
		join := func(email string, meanwhile func()) {
			s.postSignup(t, email, nil).Expect(t, http.StatusAccepted)
			s.Drain(t)
			meanwhile()
			_, link, _ := strings.Cut(fake.MailsTo(email)[0].Text, "\n"+origin)
			s.confirm(t, strings.Fields(link)[0])
		}

		join(ana, func() { fake.Script(resendtest.Drop().AfterEffect()) })
		s.finishWelcomes(t)
		requests := fake.Requests()
		expect.Equal(t, "requests", len(requests), 3)
		expect.Equal(t, "the retry", requests[2].Key+string(requests[2].Body), requests[1].Key+string(requests[1].Body))
		expect.Text(t, string(requests[2].Body), "weekly@example.org", "editor@example.org", "List-Unsubscribe=One-Click")

		join(ben, func() { fake.SetQuotas(fake.MailCount(), 0) })
		s.awaitLog(t, "quota is used up")
		fake.SetQuotas(0, 0)
		s.finishWelcomes(t)
		expect.Equal(t, "mails", []int{len(fake.MailsTo(ana)), len(fake.MailsTo(ben))}, []int{2, 2})
	})
}

func TestEachListHasItsOwnSender(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, welcoming)
		expectSender := func(m *mail, from, replyTo string) {
			t.Helper()
			expect.Equal(t, "the envelope", m.From, from)
			expect.Text(t, m.Header.Get("From"), from)
			expect.Text(t, m.Header.Get("Reply-To"), replyTo)
		}
		m := s.signUp(t, ana, nil)
		expectSender(m, "weekly@example.org", "editor@example.org")
		s.confirm(t, m.Link)
		expectSender(s.SMTP.Wait(t, ana), "weekly@example.org", "editor@example.org")
		expectSender(s.signUp(t, ben, object{"lists": []string{"offers"}}), "news@example.org", "help@example.org")
		expectSender(s.claim(t, "42", cy, ticked("weekly")).mail, "news@example.org", "help@example.org")
	})
}

func TestWelcomesThatACrashLeftInHandAreSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, welcoming)
		m := s.signUp(t, ana, nil)
		s.SMTP.RefuseRecipient(ana, "450 4.2.0 Greylisted")
		s.confirm(t, m.Link)
		s.awaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 1)
		s.Stop()
		if _, err := s.db.Exec(`UPDATE jobs SET lease = id, run_at = created_at`); err != nil { // as kill -9 leaves it
			t.Fatal(err)
		}
		s.SMTP.RefuseRecipient(ana, "")
		launch(t, s.Deployment).finishWelcomes(t)
		expect.Equal(t, "mails", len(s.SMTP.Messages(ana)), 2)
	})
}

func TestARefusedOrLateWelcomeStaysListedAndCanBeRetried(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, welcoming)
		const deadWelcomes = welcomeJobs + " AND state = 'dead'"
		for email, reply := range map[string]string{ana: "550 5.2.2 Mailbox full", ben: "450 4.2.0 Greylisted", cy: "550 5.1.1 Unknown"} {
			m := s.signUp(t, email, nil)
			s.SMTP.RefuseRecipient(email, reply)
			s.confirm(t, m.Link)
		}
		s.awaitRows(t, welcomeJobs+" AND problem IS NOT NULL", 3)
		s.pass(t, 73*time.Hour)
		s.awaitRows(t, deadWelcomes, 3)
		expect.Text(t, s.assent(t, "outbox", "list"), "Mailbox full", "within three days", "Greylisted")
		s.erase(t, object{"email": cy})
		expect.Equal(t, "welcomes after an erasure", s.count(t, deadWelcomes), 2)

		// The command has the real clock.
		s.Stop()
		s.Clock.Advance(-73 * time.Hour)
		s.SMTP.RefuseRecipient(ana, "")
		s.SMTP.RefuseRecipient(ben, "")
		s.assent(t, "outbox", "retry", "--state", "dead")
		launch(t, s.Deployment).finishWelcomes(t)
		expect.Equal(t, "mails", []int{len(s.SMTP.Messages(ana)), len(s.SMTP.Messages(ben))}, []int{2, 2})
	})
}
