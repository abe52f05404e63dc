package smtp

import (
	"crypto/tls"
	"errors"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

// judge says what should happen next, and whom the failure is about.
func (e *stepError) judge(from, to string) (outbox.Verdict, outbox.About) {
	if reply, ok := errors.AsType[*textproto.Error](e.err); ok {
		return newRefusal(e.step, reply, from, to).judge()
	}
	_, mismatch := errors.AsType[settingError](e.err)
	switch {
	case errors.Is(e.err, errRecipientNeedsUTF8):
		return outbox.Refused, outbox.AboutRecipient
	case errors.Is(e.err, errSenderNeedsUTF8):
		return outbox.Paused, outbox.AboutSender
	case mismatch || e.badCertificate() || e.peerSpeaksNoTLS() || e.sharesNoCipher():
		return outbox.Paused, ""
	case e.step == stepRecipient:
		// The server has just accepted the sender, so it is up. Some hang on one recipient's look-up.
		return outbox.Deferred, outbox.AboutRecipient
	default:
		return outbox.Unavailable, ""
	}
}

func (e *stepError) badCertificate() bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](e.err)
	return ok
}

func (e *stepError) peerSpeaksNoTLS() bool {
	_, ok := errors.AsType[tls.RecordHeaderError](e.err)
	return ok && e.step == stepTLS
}

// sharesNoCipher reports whether the server turned down all that we offered in the TLS handshake.
// Package crypto/tls exports no type for an alert that it has received.
func (e *stepError) sharesNoCipher() bool {
	return (e.step == stepTLS || e.step == stepStartTLS) && noCommonCipher.MatchString(e.err.Error())
}

// outcomeUnknown reports whether the server got the whole mail and did not say no.
func (e *stepError) outcomeUnknown() bool { return e.step == stepFinalReply && e.replyCode() < 400 }

// isOverConnectionLimit reports whether the server says that we have too many connections.
func (e *stepError) isOverConnectionLimit() bool {
	reply, ok := errors.AsType[*textproto.Error](e.err)
	return ok && newRefusal(e.step, reply, "", "").isOverConnectionLimit()
}

// mayBeOverConnectionLimit includes a message that was put off without a known cause. Kept open, such
// connections could hold us over the server's limit for as long as the probes keep the pool warm.
func (e *stepError) mayBeOverConnectionLimit() bool {
	verdict, about := e.judge("", "")
	isUnexplained := verdict == outbox.Deferred && about == outbox.AboutUnknown
	return e.isOverConnectionLimit() || e.step == stepFinalReply && isUnexplained
}

// refusal is a reply that is not the one we wanted.
type refusal struct {
	step step
	code int
	// text is scrubbed, so that no word in an address can sway the verdict.
	text                        string
	namesSender, namesRecipient bool
}

func newRefusal(at step, reply *textproto.Error, from, to string) refusal {
	quotes := func(address string) bool {
		return address != "" && strings.Contains(strings.ToLower(reply.Msg), strings.ToLower(address))
	}
	// Anyone can sign up an address that contains the sender's, so a match of the recipient wins.
	return refusal{at, reply.Code, mail.Scrub(reply.Msg), quotes(from) && !quotes(to), quotes(to)}
}

func (r refusal) isOverConnectionLimit() bool {
	// At RCPT a relay may be quoting the recipient's server, whose limits are not ours.
	return r.code == codeTooManyConnections && r.step != stepLogin ||
		r.code >= 400 && r.step != stepRecipient && aboutConnections.MatchString(r.text)
}

// judge knows the wording of the common relays. Any other refusal of a message
// is AboutUnknown, and the outbox finds its cause from the outcomes of other mail.
func (r refusal) judge() (outbox.Verdict, outbox.About) {
	inMessage := r.step == stepData || r.step == stepFinalReply
	switch {
	case r.code < 400 || r.isOverConnectionLimit():
		return outbox.Unavailable, ""
	case r.code == codeClosing && (inMessage || r.step == stepRecipient): // Some close on one recipient alone.
		return outbox.Unavailable, outbox.AboutUnknown
	case r.code == codeClosing:
		return outbox.Unavailable, ""
	case r.code == codeLoginRequired || r.code == codeLoginFailed:
		return outbox.Paused, ""
	case r.step == stepRecipient:
		return r.judgeRecipient()
	case aboutOurRate.MatchString(r.text):
		return outbox.Throttled, ""
	case r.isOverQuota() && r.namesSender:
		return outbox.Paused, outbox.AboutSender
	case r.isOverQuota():
		return outbox.Paused, ""
	case inMessage:
		return r.judgeMessage()
	case r.step == stepSender:
		return outbox.Paused, outbox.AboutSender
	case r.isPermanent():
		return outbox.Paused, ""
	}
	return outbox.Unavailable, ""
}

func (r refusal) isPermanent() bool { return r.code >= 500 }

func (r refusal) isOverQuota() bool { return aboutOurQuota.MatchString(r.text) && !r.namesRecipient }

func (r refusal) judgeRecipient() (outbox.Verdict, outbox.About) {
	blamesSender := aboutSender.MatchString(r.text)
	switch {
	case blamesSender && r.namesSender: // Postfix keeps its refusal of MAIL FROM until here.
		return outbox.Paused, outbox.AboutSender
	case blamesSender && !r.namesRecipient: // It may be quoting the recipient's server.
		return outbox.Deferred, outbox.AboutUnknown
	case r.namesSender:
		return r.judgeUnexplained()
	case r.isPermanent() && r.blamesMailbox():
		return outbox.Refused, outbox.AboutRecipient
	}
	// Paused would let one reader's domain hold up everyone else.
	return outbox.Deferred, outbox.AboutRecipient
}

func (r refusal) judgeMessage() (outbox.Verdict, outbox.About) {
	// The sender's address alone proves nothing, as a spam filter may quote it for one mail.
	blamesSender := r.namesSender && (aboutSender.MatchString(r.text) || aboutIdentity.MatchString(r.text))
	blamesMailbox := !r.namesSender && (badAddressCode.MatchString(r.text) || badMailboxWords.MatchString(r.text))
	switch {
	case r.isPermanent() && (blamesSender || aboutPermission.MatchString(r.text)):
		return outbox.Paused, outbox.AboutSender
	case r.isPermanent() && blamesMailbox:
		return outbox.Refused, outbox.AboutRecipient
	case blamesMailbox || r.namesRecipient || badAddressWords.MatchString(r.text):
		// The operator may be able to fix it, as with an account that may only write to verified addresses.
		return outbox.Deferred, outbox.AboutRecipient
	}
	return r.judgeUnexplained()
}

func (r refusal) judgeUnexplained() (outbox.Verdict, outbox.About) {
	if r.isPermanent() {
		return outbox.Broken, outbox.AboutUnknown
	}
	return outbox.Deferred, outbox.AboutUnknown
}

// mailboxWords leave out "mailbox unavailable", which is the standard text of any 550.
const mailboxWords = `(no such|unknown|invalid) (user|mailbox|recipient)|(user|recipient) (unknown|not found)|` +
	`mailbox (is )?(full|not found)`

// The numbers are the enhanced status codes of RFC 3463, which many servers omit or misuse.
var (
	aboutSender = regexp.MustCompile(
		`(?i)^5\.1\.[78]\b|sender (address|verif|rejected|denied|domain|not)|helo command|client host`)
	aboutMailbox = regexp.MustCompile(
		`(?i)^5\.(1\.\d+|2\.[0-2]|6\.7)\b|mailbox (is )?unavailable|` + mailboxWords + `|` +
			`^5\.4\.4\b|^5\.4\.1 recipient address rejected`)
	badMailboxWords = regexp.MustCompile(`(?i)` + mailboxWords)
	badAddressCode  = regexp.MustCompile(`^5\.1\.([1-36]|10)\b`)
	badAddressWords = regexp.MustCompile(`(?i)illegal address|invalid domain|(domain|local address) contains`)
	aboutOurRate    = regexp.MustCompile(`(?i)\bsending rate\b`)
	aboutOurQuota   = regexp.MustCompile(
		`(?i)\b(sending|hourly|daily|monthly)\b.{0,20}\b(quota|limit)|QuotaExceededException`)
	aboutIdentity    = regexp.MustCompile(`(?i)verified|identit(y|ies)`)
	aboutPermission  = regexp.MustCompile(`(?i)not authorized to perform|SendAsDenied|\bsend as\b`)
	aboutConnections = regexp.MustCompile(`(?i)(too many|concurrent)\b.{0,20}\b(connection|session)|thread limit`)
	aboutRelaying    = regexp.MustCompile(`(?i)\brelay(ing)? (access|denied|not)|\bto relay|authenticat`)
	aboutPolicy      = regexp.MustCompile(
		`(?i)^5\.[3-7]\.\d|relay|\bauth|log ?in|rcpthosts|blocked|b(la|lo)cklist|spam|limit|access denied`)
	aboutPasswordsOff = regexp.MustCompile(
		`(?i)^5\.7\.30\b|(basic authentication|SmtpClientAuthentication) is (not supported|disabled)`)
	noCommonCipher = regexp.MustCompile(
		`^remote error: tls: (handshake failure|insufficient security|protocol version)|` +
			`^tls: server selected unsupported protocol`)
)

// blamesMailbox tells a reader's bad address from our own bad settings, which
// servers also report only at RCPT. Refusing wrongly loses a mail, whereas
// deferring wrongly costs a few tries, so an unclear reply is blamed on the settings.
// RFC 5321, 4.2 has a client go by the code alone, but 550 is the code for both.
func (r refusal) blamesMailbox() bool {
	switch {
	case aboutSender.MatchString(r.text) || aboutRelaying.MatchString(r.text):
		return false
	case aboutMailbox.MatchString(r.text):
		return true
	case aboutPolicy.MatchString(r.text):
		return false
	}
	// These say that the address is malformed, unknown, full or takes no mail.
	return r.code == 501 || (r.code >= 550 && r.code <= 553) || r.code == 556
}
