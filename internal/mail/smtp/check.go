package smtp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

// Host is the server's name.
func (s *Sender) Host() string { return s.host }

// Route says where and how the sender connects. It holds no credentials.
func (s *Sender) Route() string {
	security := map[tlsMode]string{startTLS: "STARTTLS", implicitTLS: "TLS", noTLS: "no TLS"}[s.mode]
	if s.username == "" {
		return s.address() + " (" + security + ", no login)"
	}
	return s.address() + " (" + security + ", logged in)"
}

// Check connects, secures the connection and logs in, once, and sends no mail.
// It then offers each sender's address, since a server asks for a missing login
// only there, and returns the refusals in their order, with nil for one that was accepted.
func (s *Sender) Check(
	ctx context.Context, from string, others ...string,
) (refusals []*outbox.Failure, failure *outbox.Failure) {
	_, fromDomain, _ := splitAddress(from)
	c, err := s.connect(ctx, cmp.Or(s.hello, fromDomain))
	if err != nil {
		return nil, s.explain(ctx, err, from, "")
	}
	defer c.quit()
	defer context.AfterFunc(ctx, c.drop)()

	for _, address := range append([]string{from}, others...) {
		var refusal *outbox.Failure
		if err := c.offerSender(address); err != nil {
			refusal = s.explain(ctx, err, address, "")
		}
		refusals = append(refusals, refusal)
	}
	return refusals, nil
}

func (c *connection) offerSender(address string) *stepError {
	local, domain, ok := splitAddress(address)
	if !ok {
		return &stepError{step: stepAddresses, err: settingError("the sender's address is malformed")}
	}
	line := "MAIL FROM:" + path(local, domain)
	if !isASCII(local) {
		if !c.offers("SMTPUTF8") {
			return &stepError{step: stepAddresses, err: errSenderNeedsUTF8}
		}
		line += " SMTPUTF8"
	}
	if err := c.exchange(command{stepSender, line + "\r\n", 2}); err != nil {
		return c.failed(err)
	}
	_ = c.exchange(command{stepSender, "RSET\r\n", 2}) // If it fails, so does the next offer.
	return nil
}

// SendForAnswer is Send on a connection of its own. It also returns the last
// line of the server's answer, scrubbed, which often names the mail in its queue.
func (s *Sender) SendForAnswer(ctx context.Context, message *mail.Message) (string, *outbox.Failure) {
	letter, err := newLetter(message)
	if err != nil {
		return "", &outbox.Failure{Verdict: outbox.Broken, Reason: mail.Scrub("SMTP: " + err.Error())}
	}
	defer letter.release()
	c, failed := s.connect(ctx, cmp.Or(s.hello, letter.fromDomain))
	if failed != nil {
		return "", s.explain(ctx, failed, message.From.Address, message.To)
	}
	defer c.quit()
	defer context.AfterFunc(ctx, c.drop)()

	if failed := c.transact(letter); failed != nil {
		return "", s.explain(ctx, failed, message.From.Address, message.To)
	}
	text := c.lastReply.Msg
	return mail.Scrub(fmt.Sprint(c.lastReply.Code, " ", text[strings.LastIndexByte(text, '\n')+1:])), nil
}
