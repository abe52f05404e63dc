package smtp

import (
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
func (s *Sender) explain(ctx context.Context, failed *stepError, to string) *outbox.Failure {
	reason := fmt.Sprintf("SMTP %s at %s: ", failed.step, s.address())
	failure := &outbox.Failure{Verdict: failed.verdict(), InDoubt: failed.inDoubt()}
	if ctx.Err() != nil && failure.Verdict == outbox.Unavailable {
		failure.Reason = mail.Scrub(reason + ctx.Err().Error())
		return failure
	}
	// Scrub bounds the length, so the advice is added after it.
	failure.Reason = mail.Scrub(reason + s.describe(failed, to))
	if advice := s.advise(failed, failure.Verdict); advice != "" {
		failure.Reason += " (" + advice + ")"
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

// advise names the setting that is most likely at fault, if one may be.
func (s *Sender) advise(failed *stepError, verdict outbox.Verdict) string {
	code := failed.replyCode()
	switch {
	case failed.badCertificate():
		return "the host in ASSENT_SMTP_URL must match the certificate; SSL_CERT_FILE can name a private authority"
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
	case verdict == outbox.Paused || verdict == outbox.Deferred:
		return "check that the server and login in ASSENT_SMTP_URL may send as ASSENT_FROM"
	}
	return ""
}
