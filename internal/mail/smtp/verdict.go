package smtp

import (
	"crypto/tls"
	"errors"
	"net/textproto"
	"regexp"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

func (e *stepError) verdict() outbox.Verdict {
	if reply, ok := errors.AsType[*textproto.Error](e.err); ok {
		return replyVerdict(e.step, reply)
	}
	_, mismatch := errors.AsType[settingError](e.err)
	switch {
	case errors.Is(e.err, errRecipientNeedsUTF8):
		return outbox.Refused
	case mismatch || e.badCertificate() || e.peerSpeaksNoTLS():
		return outbox.Paused
	case e.step == stepRecipient:
		// The server has just taken the sender, so it is up. Some hang on one recipient's look-up.
		return outbox.Deferred
	default:
		return outbox.Unavailable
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

// inDoubt reports whether the server got the whole mail and did not say no.
func (e *stepError) inDoubt() bool { return e.step == stepFinalReply && e.replyCode() < 400 }

func replyVerdict(at step, reply *textproto.Error) outbox.Verdict {
	aboutThisMail := at == stepRecipient || at == stepData || at == stepFinalReply
	permanent := reply.Code >= 500
	switch {
	case reply.Code < 400 || reply.Code == codeClosing:
		return outbox.Unavailable
	case reply.Code == codeLoginRequired || reply.Code == codeLoginFailed:
		return outbox.Paused
	case !aboutThisMail && permanent:
		return outbox.Paused
	case !aboutThisMail:
		return outbox.Unavailable
	// These stop all mail. Deferred would send each again and again, and the last long after the limit had lifted.
	case at != stepRecipient && aboutOurRate.MatchString(mail.Scrub(reply.Msg)):
		return outbox.Throttled
	case at != stepRecipient && aboutOurQuota.MatchString(mail.Scrub(reply.Msg)):
		return outbox.Paused
	case !permanent:
		return outbox.Deferred
	case at != stepRecipient && aboutAccount.MatchString(mail.Scrub(reply.Msg)):
		return outbox.Deferred // the operator can mend it, and the mail should then still go
	case at != stepRecipient:
		return outbox.Broken
	case blamesMailbox(reply):
		return outbox.Refused
	default:
		// Paused would let one reader's domain hold up everyone else.
		return outbox.Deferred
	}
}

// The numbers are the enhanced status codes of RFC 3463, which many servers omit or misuse.
var (
	aboutSender = regexp.MustCompile(
		`(?i)^5\.1\.[78]\b|sender (address|verif|rejected|denied|domain|not)|helo command|client host`)
	aboutMailbox = regexp.MustCompile(
		`(?i)^5\.(1\.\d+|2\.[0-2]|6\.7)\b|(no such|unknown|invalid) (user|mailbox|recipient)|` +
			`(user|recipient) (unknown|not found)|mailbox (is )?(unavailable|full|not found)|` +
			`^5\.4\.4\b|^5\.4\.1 recipient address rejected`)
	aboutOurRate  = regexp.MustCompile(`(?i)\bsending rate\b`)
	aboutOurQuota = regexp.MustCompile(`(?i)\b(sending|hourly|daily|monthly)\b.{0,20}\b(quota|limit)`)
	aboutAccount  = regexp.MustCompile(`(?i)verif|sender|\bfrom\b.{0,20}(address|domain|header)|send as|quota|limit`)
	aboutRelaying = regexp.MustCompile(`(?i)\brelay(ing)? (access|denied|not)|\bto relay|authenticat`)
	aboutPolicy   = regexp.MustCompile(
		`(?i)^5\.[3-7]\.\d|relay|\bauth|log ?in|rcpthosts|blocked|b(la|lo)cklist|spam|limit|access denied`)
)

// blamesMailbox tells a reader's bad address from our own bad settings, which
// servers also report only at RCPT. Refusing wrongly loses a mail, whereas
// deferring wrongly costs a few tries, so doubt counts against the settings.
// RFC 5321, 4.2 has a client go by the code alone, but 550 is the code for both.
func blamesMailbox(reply *textproto.Error) bool {
	// Scrubbed, so that no word in the address can sway the verdict.
	text := mail.Scrub(reply.Msg)
	switch {
	case aboutSender.MatchString(text) || aboutRelaying.MatchString(text):
		return false
	case aboutMailbox.MatchString(text):
		return true
	case aboutPolicy.MatchString(text):
		return false
	}
	// These say that the address is malformed, unknown, full or takes no mail.
	return reply.Code == 501 || (reply.Code >= 550 && reply.Code <= 553) || reply.Code == 556
}
