package resendsync_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

var codeLine = regexp.MustCompile(`(?im)^.*\bcode\b.*\b(\d{6})\b`)

// signUp returns the code of the mail that it causes.
func signUp(t *testing.T, s *harness.Replica, email string, lists ...list) (code string) {
	t.Helper()
	var keys []string
	for _, l := range lists {
		keys = append(keys, l.key)
	}
	s.Subscribe(t, email, keys...).Expect(t, http.StatusAccepted)
	awaitMail(t, s)
	if s.Env["ASSENT_SMTP_URL"] != "" {
		return s.SMTP.Wait(t, email).Code
	}
	mails := s.Resend.MailsTo(email)
	if len(mails) == 0 {
		t.Fatalf("%s got no mail", email)
	}
	return codeLine.FindStringSubmatch(mails[len(mails)-1].Text)[1]
}

// join signs up and confirms, and does not wait for the sync.
func join(t *testing.T, s *harness.Replica, email string, lists ...list) {
	t.Helper()
	s.ConfirmCode(t, email, signUp(t, s, email, lists...))
}

// haveJoined makes readers of both lists, who are in Resend and have been for a while.
func haveJoined(t *testing.T, s *harness.Replica, emails ...string) {
	t.Helper()
	for _, email := range emails {
		join(t, s, email, weekly, offers)
	}
	later(t, s)
}

// verify returns the verification's ID once its mail has gone.
func verify(t *testing.T, s *harness.Replica, email string) string {
	t.Helper()
	var created struct{ ID string }
	decode(t, s.Verify(t, email, "first", email).Expect(t, http.StatusCreated).Body, &created)
	awaitMail(t, s)
	return created.ID
}
