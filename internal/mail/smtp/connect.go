package smtp

import (
	"context"
	"crypto/tls"
	"net"
	"net/textproto"
	"strings"
)

// connect returns a connection that is secured and logged in as the URL asks.
func (s *Sender) connect(ctx context.Context, hello string) (*connection, *stepError) {
	dialer := net.Dialer{Timeout: s.timeout}
	socket, err := dialer.DialContext(ctx, "tcp", s.address())
	if err != nil {
		return nil, &stepError{step: stepConnect, err: err}
	}
	c := &connection{socket: socket, timeout: s.timeout}
	stopWatching := context.AfterFunc(ctx, c.drop)
	defer stopWatching()

	if err := s.handshake(c, hello); err != nil {
		failed := c.failed(err)
		c.leave(failed)
		return nil, failed
	}
	return c, nil
}

func (s *Sender) handshake(c *connection, hello string) error {
	c.text = textproto.NewConn(c.socket)
	if s.mode == implicitTLS {
		if err := c.secure(stepTLS, s.tls); err != nil {
			return err
		}
	}
	if err := c.expect(stepGreeting, codeReady); err != nil {
		return err
	}
	if err := c.greet(hello); err != nil {
		return err
	}
	if s.mode == startTLS {
		if err := c.startTLS(s.tls, hello); err != nil {
			return err
		}
	}
	if s.username == "" {
		return nil
	}
	return c.login(s.username, s.password)
}

// greet learns the server's extensions, whose case does not count (RFC 5321, 4.1.1.1).
func (c *connection) greet(hello string) error {
	c.extensions = map[string][]string{}
	if err := c.exchange(command{stepHello, "EHLO " + hello + "\r\n", 2}); err != nil {
		if c.failed(err).replyCode() < 500 {
			return err
		}
		// If HELO fails too, the first refusal says more.
		if c.exchange(command{stepHello, "HELO " + hello + "\r\n", 2}) != nil {
			return err
		}
		return nil
	}
	_, offers, _ := strings.Cut(strings.ToUpper(c.lastReply.Msg), "\n")
	for line := range strings.Lines(offers) {
		if words := strings.Fields(line); len(words) > 0 {
			c.extensions[words[0]] = words[1:]
		}
	}
	return nil
}

func (c *connection) offers(extension string) bool {
	_, offered := c.extensions[extension]
	return offered
}

func (c *connection) startTLS(config *tls.Config, hello string) error {
	if !c.offers("STARTTLS") {
		c.step = stepStartTLS
		return errNoStartTLS
	}
	if err := c.exchange(command{stepStartTLS, "STARTTLS\r\n", codeReady}); err != nil {
		return err
	}
	if err := c.secure(stepStartTLS, config); err != nil {
		return err
	}
	return c.greet(hello)
}

// secure starts with an empty buffer: anyone could have written what came in the clear (RFC 3207, 4.2).
func (c *connection) secure(at step, config *tls.Config) error {
	c.begin(at)
	secured := tls.Client(c.socket, config)
	c.text = textproto.NewConn(secured)
	return secured.Handshake()
}
