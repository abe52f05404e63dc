package smtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

// explain tells the outbox what to do next, and the operator what happened.
func (s *Sender) explain(ctx context.Context, failed *stepError, from, to string) *outbox.Failure {
	reason := fmt.Sprintf("SMTP %s at %s: ", failed.step, s.address())
	failure := &outbox.Failure{OutcomeUnknown: failed.outcomeUnknown()}
	failure.Verdict, failure.About = failed.judge(from, to)
	failure.HardBounce = failed.isHardBounce && failure.Verdict == outbox.Refused
	if ctx.Err() != nil && failure.Verdict == outbox.Unavailable {
		failure.Reason = mail.Scrub(reason + ctx.Err().Error())
		return failure
	}
	// Scrub bounds the length, so the advice is added after it.
	failure.Reason = mail.Scrub(reason + s.describe(failed, cmp.Or(to, from)))
	failure.Advice = s.advise(failed, failure)
	if failure.Advice != "" {
		failure.Reason += " (" + failure.Advice + ")"
	}
	return failure
}

func (s *Sender) describe(failed *stepError, to string) string {
	reply, answered := errors.AsType[*textproto.Error](failed.err)
	switch {
	case answered && failed.step == stepLogin:
		return fmt.Sprintf("%d %s", reply.Code, s.hideCredentials(reply.Msg))
	case answered:
		return fmt.Sprintf("%d %s", reply.Code, hideLocalPart(mail.Scrub(reply.Msg), to))
	case failed.timedOut():
		return "timed out waiting for the server"
	case errors.Is(failed.err, io.EOF):
		return "the server closed the connection"
	case failed.step == stepLogin:
		return s.hideCredentials(failed.err.Error())
	default:
		return failed.err.Error()
	}
}

// hideCredentials is for servers that quote the line they did not understand.
func (s *Sender) hideCredentials(text string) string {
	const hidden = "[password]"
	return strings.NewReplacer(
		encode(plainCredentials(s.username, s.password)), hidden,
		encode(s.password), hidden,
		s.password, hidden,
	).Replace(text)
}

// hideLocalPart is for replies such as "no user ana.lee here", where Scrub sees no address.
func hideLocalPart(text, address string) string {
	local, _, _ := strings.Cut(strings.ToValidUTF8(address, "?"), "@")
	word := regexp.MustCompile(`(?i)(^|[ <"'(:=,;])` + regexp.QuoteMeta(local) + `($|[ >"'):,.;!?])`)
	hide := func(text string) string { return word.ReplaceAllString(text, "$1[address]$2") }
	return hide(hide(text)) // a match uses up the space that the next one would start with
}

// advise names the most likely cause, if one is known.
func (s *Sender) advise(failed *stepError, failure *outbox.Failure) string {
	code, text := failed.replyCode(), failed.replyText()
	switch {
	case failed.badCertificate():
		return "the host in ASSENT_SMTP_URL must match the certificate; SSL_CERT_FILE can name a private authority"
	case failed.sharesNoCipher():
		return "the server shares no cipher or TLS version with Assent: it may offer only RSA key exchange, " +
			"which GODEBUG=tlsrsakex=1 allows, or nothing as new as TLS 1.2"
	case failed.isOverConnectionLimit():
		return "the server allows fewer connections, so Assent now opens fewer; " +
			"?connections= in ASSENT_SMTP_URL sets the most"
	case aboutPasswordsOff.MatchString(text):
		return "this account has logins by password turned off, and Assent has no OAuth: " +
			"have them turned on, or use a connector or another relay"
	case failure.Verdict == outbox.Paused && aboutOurQuota.MatchString(text):
		return "a quota of the account is used up; mail goes on by itself when there is room again"
	case failed.step == stepTLS:
		return "if this port expects STARTTLS, begin ASSENT_SMTP_URL with smtp:// instead"
	case failed.step == stepGreeting && code == 0 && s.mode != implicitTLS:
		return "if this port expects TLS from the start, begin ASSENT_SMTP_URL with smtps:// instead"
	case failed.step == stepHello && !failed.timedOut():
		return "if the server dislikes our name, set one with ?helo= in ASSENT_SMTP_URL"
	case failed.step == stepFinalReply && failed.timedOut():
		return "if the server is only slow, raise ?timeout= in ASSENT_SMTP_URL, or the mail arrives twice"
	case code < 500:
		return ""
	case failed.step == stepLogin:
		return "check the user name and password in ASSENT_SMTP_URL"
	case code == codeLoginRequired || code == codeLoginFailed:
		return "the server wants TLS or a login: check ASSENT_SMTP_URL"
	case failure.About == outbox.AboutSender:
		return "at your provider, check that this login is allowed to send, and from this address"
	case failed.step == stepRecipient && failure.Verdict == outbox.Deferred:
		return "if other recipients are refused too, check that the server relays for this login and sender"
	}
	return ""
}
