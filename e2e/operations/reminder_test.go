package operations_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const remindsAfterAnHour = harness.Weekly + "remind_after = \"1h\"\n"

// awaitReminders lets the hour pass, and waits until every reminder has been sent or dropped.
func awaitReminders(t *testing.T, s *harness.Replica) {
	t.Helper()
	s.Drain(t)
	s.Clock.Advance(time.Hour + time.Minute)
	s.AwaitRows(t, "subscriptions WHERE remind_at IS NOT NULL", 0)
	s.Drain(t)
}

func TestASignupThatWasMailedAndNotConfirmedGetsOneReminder(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const refused, capped, other = "refused@example.org", "capped@example.org", "other@example.org"
		limits := harness.NoIPLimit + "cooldown = \"0s\"\nmailbox_per_day = 3\n"
		s := harness.Start(t, db, harness.Public(limits+remindsAfterAnHour+harness.Offers))
		s.SMTP.RefuseRecipient(refused, "550 5.1.1 No such user")
		s.Subscribe(t, refused, "weekly").Expect(t, http.StatusAccepted)
		for _, email := range []string{ana, ben, dee, eve, capped, capped, capped} {
			s.SignUp(t, email, "weekly")
		}
		s.SignUp(t, other, "offers")
		s.JoinByCode(t, cy, "weekly")
		s.Leave(t, dee, "weekly")
		s.Bounce(t, eve)
		awaitReminders(t, s)

		reminder := s.SMTP.Wait(t, ana)
		expect.Text(t, reminder.Subject, "Reminder")
		s.Clock.Advance(3 * time.Hour)
		s.Confirm(t, reminder.Link)

		// A new link brings no second reminder, and the first has counted towards the cap.
		for range 2 {
			s.Post(t, "/api/newsletter/resend", object{"email": ben, "list": "weekly"}).Expect(t, http.StatusAccepted)
			s.Drain(t)
		}
		expect.Equal(t, "planned reminders", s.Count(t, "subscriptions WHERE remind_at IS NOT NULL"), 0)
		s.ExpectMailed(t, ana, ana, ben, ben, ben, cy, dee, eve, capped, capped, capped, other)

		sum := func(step string) string {
			return fmt.Sprint(harness.Rows(t, s.DB, "SELECT CAST(sum(count) AS integer) FROM stats WHERE step = '"+step+"'"))
		}
		expect.Equal(t, "counts", []string{sum("reminded"), sum("won_by_reminder")}, []string{"[[2]]", "[[1]]"})
	})
}

func TestAFloodsMailGetsNoReminder(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(limits(6, "off")+remindsAfterAnHour))
		victims := invitees(8)
		s.SubscribeAll(t, victims...)
		s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true}).Expect(t, http.StatusAccepted)
		harness.Eventually(t, "the first mails have gone", func() bool { return s.Count(t, "jobs WHERE state = 'ready'") == 0 })
		expect.Equal(t, "the first victim's mails", len(s.SMTP.Messages(victims[0])), 1)

		s.Clock.Advance(time.Hour + time.Minute)
		s.AwaitRows(t, "subscriptions WHERE remind_at IS NOT NULL", 0)
		reminded := harness.Rows(t, s.DB, "SELECT email FROM attempts WHERE origin = 'reminder'")
		expect.Equal(t, "who was reminded", fmt.Sprintf("%s", reminded), "[["+ana+"]]")
	})
}
