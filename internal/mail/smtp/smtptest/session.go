package smtptest

import (
	"cmp"
	"crypto/tls"
	"io"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"
)

// session is the server's side of one conversation.
type session struct {
	server   *Server
	conn     *conn
	loggedIn bool
	envelope Envelope
}

func (s *Server) newSession(c *gosmtp.Conn) (gosmtp.Session, error) {
	socket := c.Conn()
	secured, isTLS := socket.(*tls.Conn)
	if isTLS {
		socket = secured.NetConn()
	}
	return &session{server: s, conn: socket.(*conn), envelope: Envelope{Hello: c.Hostname(), TLS: isTLS}}, nil
}

func (s *session) Mail(from string, options *gosmtp.MailOptions) error {
	s.server.mu.Lock()
	expired := s.conn.expired
	s.server.mu.Unlock()

	switch {
	case expired != nil:
		return expired
	case s.server.options.Mode == StartTLS && !s.envelope.TLS:
		return smtpError(530, "5.7.0 Must issue a STARTTLS command first")
	case s.server.options.Username != "" && !s.loggedIn:
		return smtpError(530, "5.7.0 Authentication required")
	}
	s.envelope.From, s.envelope.SMTPUTF8 = from, options.UTF8
	return cmp.Or(s.server.refused(refusal{command: "MAIL"}), s.server.refused(refusal{"MAIL", from}))
}

func (s *session) Rcpt(to string, _ *gosmtp.RcptOptions) error {
	if s.envelope.To != "" {
		return smtpError(452, "4.5.3 One recipient at a time")
	}
	if err := s.server.refused(refusal{"RCPT", to}); err != nil {
		return err
	}
	s.envelope.To = to
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if s.conn.oneTooMany {
		return smtpError(432, "4.3.2 Concurrent connections limit exceeded")
	}
	if err := s.server.refused(refusal{command: "DATA"}); err != nil {
		return err
	}
	message, err := parseMessage(s.envelope, raw)
	if err != nil {
		return smtpError(554, "5.6.0 "+err.Error())
	}

	s.server.mu.Lock()
	fault := s.server.nextReply
	s.server.nextReply = nil
	s.server.mu.Unlock()

	s.server.keep(message)
	if fault != nil {
		fault(s.conn)
	}
	return nil
}

func (s *session) Reset() { s.envelope.To = "" }

func (s *session) Logout() error { return nil }

func (s *session) AuthMechanisms() []string {
	switch {
	case s.server.options.Username == "":
		return nil
	case s.server.options.LoginOnly:
		return []string{sasl.Login}
	default:
		return []string{sasl.Plain, sasl.Login}
	}
}

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	switch {
	case mechanism == sasl.Login:
		return &loginServer{check: s.logIn}, nil
	case mechanism == sasl.Plain && !s.server.options.LoginOnly:
		return sasl.NewPlainServer(func(_, username, password string) error { return s.logIn(username, password) }), nil
	default:
		return nil, gosmtp.ErrAuthUnknownMechanism
	}
}

func (s *session) logIn(username, password string) error {
	if username != s.server.options.Username || password != s.server.options.Password {
		return gosmtp.ErrAuthFailed
	}
	s.loggedIn = true
	return nil
}

// loginServer is AUTH LOGIN, of which go-sasl has only the client.
type loginServer struct {
	check    func(username, password string) error
	username []byte
}

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case response == nil:
		return []byte("Username:"), false, nil
	case l.username == nil:
		l.username = response
		return []byte("Password:"), false, nil
	default:
		return nil, true, l.check(string(l.username), string(response))
	}
}
