package smtp

import (
	"context"
	"crypto/tls"
	"net"
	netsmtp "net/smtp"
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
		c.drop()
		return nil, c.failed(err)
	}
	return c, nil
}

func (s *Sender) handshake(c *connection, hello string) error {
	stream := c.socket
	if s.mode == implicitTLS {
		c.begin(stepTLS)
		secured := tls.Client(stream, s.tls)
		if err := secured.Handshake(); err != nil {
			return err
		}
		stream = secured
	}

	c.begin(stepGreeting)
	client, err := netsmtp.NewClient(stream, s.host)
	if err != nil {
		return err
	}
	c.begin(stepHello)
	if err := client.Hello(hello); err != nil {
		return err
	}
	if s.mode == startTLS {
		c.begin(stepStartTLS)
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return errNoStartTLS
		}
		if err := client.StartTLS(s.tls); err != nil {
			return err
		}
	}
	if s.username != "" {
		c.begin(stepLogin)
		if err := client.Auth(&login{username: s.username, password: s.password}); err != nil {
			return err
		}
	}

	c.text = client.Text
	c.offersPipelining, _ = client.Extension("PIPELINING")
	c.offersUTF8, _ = client.Extension("SMTPUTF8")
	return nil
}
