package resendsync_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var codeLine = regexp.MustCompile(`(?im)^.*\bcode\b.*\b(\d{6})\b`)

// signUp returns the code of the mail that it causes.
func (s *site) signUp(email string, lists ...list) (code string) {
	s.t.Helper()
	var keys []string
	for _, l := range lists {
		keys = append(keys, l.key)
	}
	s.Subscribe(s.t, email, keys...).Expect(s.t, http.StatusAccepted)
	s.awaitMail()
	if s.Env["ASSENT_SMTP_URL"] != "" {
		return s.SMTP.Wait(s.t, email).Code
	}
	mails := s.resend.MailsTo(email)
	if len(mails) == 0 {
		s.t.Fatalf("%s got no mail", email)
	}
	return codeLine.FindStringSubmatch(mails[len(mails)-1].Text)[1]
}

// tryCode reports whether the code confirmed anything.
func (s *site) tryCode(email, code string) bool {
	s.t.Helper()
	form := url.Values{"email": {email}, "code": {code}}.Encode()
	reply := s.Do(s.t, http.MethodPost, "/api/newsletter/code", form, "Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html")
	return strings.Contains(reply.Header.Get("Location"), "/newsletter/confirmed")
}

func (s *site) confirm(email, code string) {
	s.t.Helper()
	if !s.tryCode(email, code) {
		s.t.Fatalf("the code of %s was refused", email)
	}
}

// join signs up and confirms, and does not wait for the sync.
func (s *site) join(email string, lists ...list) {
	s.t.Helper()
	s.confirm(email, s.signUp(email, lists...))
}

// haveJoined makes readers of both lists, who are in Resend and have been for a while.
func (s *site) haveJoined(emails ...string) {
	s.t.Helper()
	for _, email := range emails {
		s.join(email, weekly, offers)
	}
	s.later()
}

func (s *site) leave(email string, l list) {
	s.t.Helper()
	body := object{"email": email}
	if l != everything {
		body["list"] = l.key
	}
	s.Call(s.t, "/v1/unsubscribes", body).Expect(s.t, http.StatusOK)
}

// verify returns the verification's ID once its mail has gone.
func (s *site) verify(email string) string {
	s.t.Helper()
	var created struct{ ID string }
	s.decode(s.Verify(s.t, email, "first", email).Expect(s.t, http.StatusCreated).Body, &created)
	s.awaitMail()
	return created.ID
}
