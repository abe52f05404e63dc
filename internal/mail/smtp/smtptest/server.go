// Package smtptest runs an SMTP server on loopback that keeps the mail it gets
// and fails on cue.
package smtptest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/url"
	"sync"

	gosmtp "github.com/emersion/go-smtp"
)

// Mode is how a server secures its connections.
type Mode int

const (
	// Plain offers no TLS.
	Plain Mode = iota
	// StartTLS offers STARTTLS, and takes neither login nor mail without it.
	StartTLS
	// ImplicitTLS speaks TLS from the first byte.
	ImplicitTLS
)

// Options describe a server. The zero value is plain text with no login.
type Options struct {
	Mode Mode
	// Username and Password, if set, are required of every client.
	Username, Password string
	// LoginOnly offers AUTH LOGIN without AUTH PLAIN.
	LoginOnly bool
	SMTPUTF8  bool
	// Host is a loopback address to listen on in place of 127.0.0.1.
	Host string
}

// T is what a server needs of testing.TB, so that a program can run one too.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Server is a running SMTP server. Its methods are safe for concurrent use.
type Server struct {
	mailbox

	t           T
	options     Options
	certificate tls.Certificate
	address     string

	mu       sync.Mutex
	listener net.Listener // nil while stopped
	open     map[*conn]struct{}
	accepted int
	silent   bool
	// mostConnections is zero for no limit.
	mostConnections int
	refusals        map[refusal]error
	// nextReply is what to do instead of confirming the next mail.
	nextReply func(*conn)
}

// Start runs a server until the test ends.
func Start(t T, options Options) *Server {
	t.Helper()
	s := &Server{
		t:           t,
		options:     options,
		certificate: selfSigned(t),
		open:        map[*conn]struct{}{},
		refusals:    map[refusal]error{},
	}
	s.listen(net.JoinHostPort(cmp.Or(options.Host, "127.0.0.1"), "0"))
	s.address = s.listener.Addr().String()
	t.Cleanup(s.Stop)
	return s
}

func (s *Server) listen(address string) {
	s.t.Helper()
	socket, err := net.Listen("tcp", address)
	if err != nil {
		s.t.Fatalf("smtptest: %v", err)
	}
	s.listener = socket

	server := gosmtp.NewServer(gosmtp.BackendFunc(s.newSession))
	server.Domain = "smtptest.example"
	server.EnableSMTPUTF8 = s.options.SMTPUTF8
	server.AllowInsecureAuth = s.options.Mode == Plain
	server.MaxLineLength = 1000 // RFC 5321, 4.5.3.1.6
	server.ErrorLog = log.New(io.Discard, "", 0)

	var incoming net.Listener = listener{Listener: socket, server: s}
	config := &tls.Config{Certificates: []tls.Certificate{s.certificate}}
	switch s.options.Mode {
	case StartTLS:
		server.TLSConfig = config
	case ImplicitTLS:
		incoming = tls.NewListener(incoming, config)
	}
	// Serve ends with an error when Stop closes the listener.
	go func() { _ = server.Serve(incoming) }()
}

// Address is the server's host and port.
func (s *Server) Address() string { return s.address }

// URL is the value of ASSENT_SMTP_URL that suits the server.
func (s *Server) URL() string {
	u := url.URL{Scheme: "smtp", Host: s.address}
	switch s.options.Mode {
	case Plain:
		u.RawQuery = "tls=none"
	case ImplicitTLS:
		u.Scheme = "smtps"
	}
	if s.options.Username != "" {
		u.User = url.UserPassword(s.options.Username, s.options.Password)
	}
	return u.String()
}

// RootCAs trusts the server's certificate and no other.
func (s *Server) RootCAs() *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AddCert(s.certificate.Leaf)
	return roots
}

// Accepted is how many connections have been made so far.
func (s *Server) Accepted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}
