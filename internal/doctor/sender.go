package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/mail/smtp"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	captureFix = "Set ASSENT_SMTP_URL or ASSENT_RESEND_API_KEY, and unset ASSENT_MAIL."
	resendSMTP = "smtp.resend.com"
)

// from is an address that mail is sent from, and the setting that names it.
type from struct{ setting, address string }

func (f from) domain() string {
	return strings.ToLower(f.address[strings.LastIndexByte(f.address, '@')+1:])
}

// froms has each address once, and ASSENT_FROM first.
func (d Doctor) froms() []from {
	all := []from{{"ASSENT_FROM", d.Config.From.Address}}
	for _, list := range d.snapshot.Active {
		if list.From.Address != "" && !slices.ContainsFunc(all, func(f from) bool { return f.address == list.From.Address }) {
			all = append(all, from{"the from of list " + list.Key, list.From.Address})
		}
	}
	return all
}

func (d Doctor) newSMTP() (*smtp.Sender, error) {
	return smtp.New(d.Config.SMTPURL, smtp.Options{HelloName: d.originURL().Hostname()})
}

// resendCarriesMail includes Resend's SMTP service, which has the same domains and quotas.
func (d Doctor) resendCarriesMail() bool {
	if d.Config.Sender != config.SenderSMTP {
		return d.Config.Sender == config.SenderResend
	}
	sender, err := d.newSMTP()
	return err == nil && strings.EqualFold(sender.Host(), resendSMTP)
}

func (d Doctor) sender(ctx context.Context) Report {
	switch {
	case d.Config.Sender == config.SenderSMTP:
		return d.smtp(ctx)
	case d.Config.Sender == config.SenderResend:
		return nil // see account
	case d.isPublic():
		return Report{
			CheckMail.Fail("Mail is caught in the local inbox, so readers at %s get none.", d.originURL()).WithFix(captureFix),
		}
	}
	return Report{CheckMail.Pass("Mail is caught in the local inbox, not sent.")}
}

func (d Doctor) smtp(ctx context.Context) Report {
	sender, err := d.newSMTP()
	if err != nil {
		return Report{CheckSMTP.Fail("%v", err).WithFix("Change ASSENT_SMTP_URL: the server refuses to start with it.")}
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	froms := d.froms()
	var others []string
	for _, f := range froms[1:] {
		others = append(others, f.address)
	}
	refusals, failure := sender.Check(ctx, froms[0].address, others...)
	if failure != nil {
		fix := "Check the host and port in ASSENT_SMTP_URL, that the server is up, and that your hoster does not block the port."
		if failure.Advice != "" {
			fix = advice(failure)
		} else if failure.Verdict == outbox.Paused {
			fix = "Compare ASSENT_SMTP_URL with the host, port, security and login that your provider gives."
		}
		return Report{CheckSMTP.Fail("%s", cause(failure)).WithFix("%s", fix)}
	}
	report := Report{CheckSMTP.Pass("Connected to %s.", sender.Route())}
	for i, refusal := range refusals {
		switch {
		case refusal == nil:
		case refusal.Advice != "" && refusal.About != outbox.AboutSender: // It is about the account, whatever the address.
			return append(report, CheckSMTP.Fail("The server takes no mail: %s", cause(refusal)).WithFix("%s", advice(refusal)))
		default:
			report = append(report,
				CheckSMTP.Fail("The server does not take mail from %s: %s", froms[i].address, cause(refusal)).
					WithFix("Give ASSENT_SMTP_URL a login that may send as this address, or change %s.", froms[i].setting))
		}
	}
	return report
}

// cause is a failure's reason without the advice, which a finding shows as its fix.
func cause(failure *outbox.Failure) string {
	return strings.TrimSuffix(failure.Reason, " ("+failure.Advice+")")
}

func advice(failure *outbox.Failure) string {
	return strings.ToUpper(failure.Advice[:1]) + failure.Advice[1:] + "."
}
