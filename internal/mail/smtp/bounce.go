package smtp

import (
	"regexp"
	"strings"
)

// noSuchMailboxCode is "bad destination mailbox address" (RFC 3463, 3.2).
var noSuchMailboxCode = regexp.MustCompile(`^5\.1\.1\b`)

func (e *stepError) saysNoSuchMailbox() bool {
	return e.step == stepRecipient && e.replyCode() >= 500 && noSuchMailboxCode.MatchString(e.replyText())
}

// takesPostmaster asks whether the server would take mail for the postmaster of the letter's recipient, whom every
// domain must have (RFC 5321, 4.5.1). A server that would not is refusing everybody there, so its word on one
// mailbox is not to be trusted. No mail is sent.
func (c *connection) takesPostmaster(letter *letter) (takes, reusable bool) {
	domain := letter.to[strings.LastIndex(letter.to, "@"):] // It ends with the closing bracket.
	err := c.exchange(command{stepSender, "MAIL FROM:" + letter.from + "\r\n", 2})
	if err == nil {
		err = c.exchange(command{stepRecipient, "RCPT TO:<postmaster" + domain + "\r\n", 2})
	}
	isInStep := err == nil || c.failed(err).replyCode() >= 500
	return err == nil, isInStep && c.exchange(command{stepRecipient, "RSET\r\n", 2}) == nil
}
