package smtptest

import (
	"strconv"
	"strings"

	gosmtp "github.com/emersion/go-smtp"
)

// Stop closes the port and every connection, until Resume.
func (s *Server) Stop() {
	s.mu.Lock()
	if s.listener != nil {
		s.listener.Close()
		s.listener = nil
	}
	s.mu.Unlock()
	s.CloseIdle()
}

// Silence makes the server accept connections and say nothing, until Resume.
// Connections that are open or made meanwhile hang for good.
func (s *Server) Silence() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = true
	for c := range s.open {
		c.hang()
	}
}

// Resume undoes Stop and Silence. The port stays the same.
func (s *Server) Resume() {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = false
	if s.listener == nil {
		s.listen(s.address)
	}
}

// CloseIdle closes the open connections without a word. Call it between mails.
func (s *Server) CloseIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		c.hangUp()
	}
}

// ExpireIdle makes the open connections answer MAIL with a reply such as
// "451 4.4.2 Timeout". New ones work.
func (s *Server) ExpireIdle(reply string) {
	answer := s.parseReply(reply)
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		c.expired = answer
	}
}

// DropNextReply makes the server keep the next mail and hang up without saying so.
func (s *Server) DropNextReply() { s.setNextReply((*conn).hangUp) }

// WithholdNextReply makes the server keep the next mail and leave its sender waiting.
func (s *Server) WithholdNextReply() { s.setNextReply((*conn).hang) }

func (s *Server) setNextReply(fault func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextReply = fault
}

// refusal names a command that is to fail.
type refusal struct{ command, address string }

// RefuseRecipient answers RCPT for one address with a reply such as
// "550 5.1.1 User unknown". An empty reply lifts the refusal.
func (s *Server) RefuseRecipient(to, reply string) { s.refuse(refusal{"RCPT", to}, reply) }

// RefuseSender is like RefuseRecipient, for every MAIL command.
func (s *Server) RefuseSender(reply string) { s.refuse(refusal{command: "MAIL"}, reply) }

// RefuseSenderAddress is like RefuseSender, for one address.
func (s *Server) RefuseSenderAddress(from, reply string) { s.refuse(refusal{"MAIL", from}, reply) }

// LimitConnections answers 432 to the mail of each connection that is made while so many are open.
func (s *Server) LimitConnections(most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mostConnections = most
}

// RefuseMessage is like RefuseRecipient, for the final dot of every mail.
func (s *Server) RefuseMessage(reply string) { s.refuse(refusal{command: "DATA"}, reply) }

func (s *Server) refuse(what refusal, reply string) {
	answer := s.parseReply(reply)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[what] = answer
}

func (s *Server) refused(what refusal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals[what]
}

func (s *Server) parseReply(reply string) error {
	if reply == "" {
		return nil
	}
	digits, text, _ := strings.Cut(reply, " ")
	code, err := strconv.Atoi(digits)
	if err != nil {
		s.t.Errorf("smtptest: the reply %q does not begin with a code", reply)
	}
	return smtpError(code, text)
}

func smtpError(code int, text string) error {
	return &gosmtp.SMTPError{Code: code, EnhancedCode: gosmtp.NoEnhancedCode, Message: text}
}
