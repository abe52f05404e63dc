package smtp

import (
	"errors"
	"net"
	"net/textproto"
	"time"
)

// connection carries one mail at a time. Package net/smtp cannot serve: it does not
// pipeline, and knows extensions only in upper case.
type connection struct {
	// socket lies under any TLS, so that closing it never waits for the peer.
	socket  net.Conn
	text    *textproto.Conn
	timeout time.Duration
	// extensions are the server's, with their parameters, in upper case.
	extensions map[string][]string

	lastReply reply
	step      step
	idleSince time.Time
}

// command is a line to send, and the code of a good reply, or its first digit.
type command struct {
	step   step
	line   string
	expect int
}

// transact sends one mail, in two writes if the server allows (RFC 2920).
func (c *connection) transact(letter *letter) *stepError {
	parameters := ""
	if letter.needsUTF8() {
		if !c.offers("SMTPUTF8") {
			return letter.withoutUTF8()
		}
		parameters = " SMTPUTF8"
		if c.offers("8BITMIME") {
			parameters += " BODY=8BITMIME" // the address is in a header too (RFC 6152)
		}
	}
	envelope := []command{
		{stepSender, "MAIL FROM:" + letter.from + parameters + "\r\n", 2},
		{stepRecipient, "RCPT TO:" + letter.to + "\r\n", 2},
		{stepData, "DATA\r\n", 354},
	}
	group := 1
	if c.offers("PIPELINING") {
		group = len(envelope)
	}
	for ; len(envelope) > 0; envelope = envelope[group:] {
		if err := c.exchange(envelope[:group]...); err != nil {
			return c.failed(err)
		}
	}

	// The dot comes last, so a write that fails has not sent it.
	c.begin(stepMessage)
	if err := c.write(letter.data.Bytes()); err != nil {
		return c.failed(err)
	}
	c.step = stepFinalReply
	c.allow(time.Duration(finalReplyFactor * float64(c.timeout)))
	if err := c.read(2); err != nil {
		return c.failed(err)
	}
	return nil
}

// exchange sends commands in one write, and reads replies up to the first bad one.
func (c *connection) exchange(commands ...command) error {
	c.begin(commands[0].step)
	lines := c.text.W.AvailableBuffer()
	for _, command := range commands {
		lines = append(lines, command.line...)
	}
	if err := c.write(lines); err != nil {
		return err
	}
	for _, command := range commands {
		if err := c.expect(command.step, command.expect); err != nil {
			return err
		}
	}
	return nil
}

// expect gives each reply its own time, pipelined or not (RFC 5321, 4.5.3.2).
func (c *connection) expect(at step, code int) error {
	c.begin(at)
	return c.read(code)
}

func (c *connection) read(code int) (err error) {
	c.lastReply, err = readReply(c.text.R)
	if err != nil {
		return err
	}
	if got := c.lastReply.Code; got != code && got/100 != code {
		return new(c.lastReply)
	}
	return nil
}

// recoverFrom readies the connection for another mail, and reports whether it
// could. A run of bad addresses should not become a run of logins.
func (c *connection) recoverFrom(failed *stepError) bool {
	if failed.step == stepAddresses {
		return true // nothing was sent
	}
	if code := failed.replyCode(); code < 400 || code == codeClosing {
		return false
	}
	if failed.step != stepRecipient {
		return failed.step == stepFinalReply
	}
	if c.offers("PIPELINING") {
		// DATA went out too. A server may accept it with no recipient (RFC 2920,
		// 3.1), and would then take RSET for the message.
		answer, _ := readReply(c.text.R)
		if answer.Code < 400 {
			return false
		}
	}
	return c.exchange(command{stepRecipient, "RSET\r\n", 2}) == nil
}

func (c *connection) write(data []byte) error {
	if _, err := c.text.W.Write(data); err != nil {
		return err
	}
	return c.text.W.Flush()
}

func (c *connection) begin(next step) {
	c.step = next
	c.allow(c.timeout)
}

func (c *connection) allow(wait time.Duration) {
	// This fails only on a closed socket, which the next read or write reports.
	_ = c.socket.SetDeadline(time.Now().Add(wait))
}

func (c *connection) failed(err error) *stepError { return &stepError{step: c.step, err: err} }

// quit says goodbye, but does not wait for the answer of a server that may be gone.
func (c *connection) quit() {
	c.allow(time.Second)
	_ = c.write([]byte("QUIT\r\n"))
	c.drop()
}

// leave ends a connection that has failed, with a QUIT if the server still listens (RFC 5321, 4.1.1.10).
func (c *connection) leave(failed *stepError) {
	if _, mismatch := errors.AsType[settingError](failed.err); mismatch || failed.replyCode() != 0 {
		c.quit()
		return
	}
	c.drop()
}

// drop may be called from any goroutine, to interrupt a read or write.
func (c *connection) drop() { _ = c.socket.Close() }
