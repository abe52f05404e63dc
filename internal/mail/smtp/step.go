package smtp

import (
	"errors"
	"net"
	"net/textproto"

	"github.com/assent-mail/assent/internal/mail"
)

// step is a stage of the conversation, named as the operator will read it.
type step string

const (
	stepConnect    step = "connect"
	stepTLS        step = "TLS handshake"
	stepGreeting   step = "greeting"
	stepHello      step = "EHLO"
	stepStartTLS   step = "STARTTLS"
	stepLogin      step = "AUTH"
	stepAddresses  step = "address check"
	stepSender     step = "MAIL FROM"
	stepRecipient  step = "RCPT TO"
	stepData       step = "DATA"
	stepMessage    step = "message transfer"
	stepFinalReply step = "end of data"
)

// Reply codes that mean the same at every step (RFC 5321, 4.2.3; RFC 4954, 6).
const (
	codeReady              = 220
	codeClosing            = 421
	codeTooManyConnections = 432 // At Microsoft 365 it means too many connections. At AUTH it asks for a new password.
	codeLoginRequired      = 530
	codeLoginFailed        = 535
)

// settingError is a mismatch between the settings and the server.
type settingError string

func (e settingError) Error() string { return string(e) }

const (
	errNoStartTLS settingError = "the server does not offer STARTTLS, which ASSENT_SMTP_URL requires; " +
		"use a port that does, or add ?tls=none for a relay on a trusted network"
	errNoLogin settingError = "the server offers neither AUTH PLAIN nor AUTH LOGIN; " +
		"it may need TLS first, or no login in ASSENT_SMTP_URL"
	errLoginPrompt     settingError = "the server asks for more than the user name and password in ASSENT_SMTP_URL"
	errSenderNeedsUTF8 settingError = "the server does not offer SMTPUTF8, " +
		"which the address in ASSENT_FROM, from or reply_to needs"
)

var errRecipientNeedsUTF8 = errors.New("the server does not offer SMTPUTF8, " +
	"which the recipient's non-ASCII address needs")

// stepError is what went wrong, and when.
type stepError struct {
	// isHardBounce is set if the server knows no such mailbox, and takes other mail for its domain.
	isHardBounce bool

	step step
	err  error
}

// replyCode is zero unless the server answered.
func (e *stepError) replyCode() int {
	if reply, ok := errors.AsType[*textproto.Error](e.err); ok {
		return reply.Code
	}
	return 0
}

// replyText is scrubbed, and empty unless the server answered.
func (e *stepError) replyText() string {
	if reply, ok := errors.AsType[*textproto.Error](e.err); ok {
		return mail.Scrub(reply.Msg)
	}
	return ""
}

func (e *stepError) timedOut() bool {
	cause, ok := errors.AsType[net.Error](e.err)
	return ok && cause.Timeout()
}

// mayBeStale reports whether a reused connection failed at its first command,
// as one does that the server has closed, timed out or had enough mails from.
// A time-out does not count: a second wait would double the time a hung server costs.
func (e *stepError) mayBeStale() bool { return e.step == stepSender && !e.timedOut() }
