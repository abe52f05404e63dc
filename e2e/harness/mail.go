package harness

import (
	"net/url"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
)

// Mail is a message that the SMTP server received.
type Mail = smtptest.Message

// RelayDown is the SMTP reply of an outage. Closing the relay's port would let another test take it.
const RelayDown = "421 4.3.2 Service not available"

// NextMail waits for an address's next mail, and then for the outbox, so that the test may move the clock.
func (d *Deployment) NextMail(t testing.TB, to string) *Mail {
	t.Helper()
	m := d.SMTP.Wait(t, to)
	d.Drain(t)
	return m
}

// ExpectMails counts all the mail that has gone out over SMTP or ever will.
func (d *Deployment) ExpectMails(t testing.TB, want int) {
	t.Helper()
	d.Drain(t)
	expect.Equal(t, "mails sent", d.SMTP.Count(), want)
}

// ExpectMailed wants one mail over SMTP for each time that an address is named, and no other mail.
func (d *Deployment) ExpectMailed(t testing.TB, emails ...string) {
	t.Helper()
	want, got := map[string]int{}, map[string]int{}
	for _, email := range emails {
		want[email]++
		got[email] = len(d.SMTP.Messages(email))
	}
	expect.Equal(t, "mails by address", got, want)
	expect.Equal(t, "mails in all", d.SMTP.Count(), len(emails))
}

// TokenOf returns the token in a mailed link.
func TokenOf(t testing.TB, link string) string {
	t.Helper()
	u, err := url.Parse(link)
	if err != nil || !u.Query().Has("token") {
		t.Fatalf("no token in %q", link)
	}
	return u.Query().Get("token")
}

// WrongCode returns a code that differs from each of up to six right ones.
func WrongCode(right ...string) string {
	code := []byte("000000")
	for i, other := range right {
		code[i] = '0' + (other[i]-'0'+1)%10
	}
	return string(code)
}
