package config

import (
	"encoding/base64"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail"
)

const senderFix = "set ASSENT_SMTP_URL or ASSENT_RESEND_API_KEY, or ASSENT_MAIL=capture to keep mail in the local inbox"

func (l *loader) readSender(originKnown bool) {
	l.config.SMTPURL = l.readSecret(varSMTPURL)
	l.readResend()
	l.readListmonk()

	switch {
	case l.env.Mail == string(SenderCapture):
		l.config.Sender = SenderCapture
	case l.env.Mail != "":
		l.refuse("ASSENT_MAIL", "its only value is capture; unset it to send by ASSENT_SMTP_URL or ASSENT_RESEND_API_KEY")
	case l.env.hasSecret(varSMTPURL):
		l.config.Sender = SenderSMTP
	case l.env.hasSecret(varResendAPIKey):
		l.config.Sender = SenderResend
	case !originKnown:
		// Whether a sender is needed depends on the origin, which is already reported.
	case IsLoopback(l.config.OriginFor(nil).Hostname()):
		l.config.Sender = SenderCapture
	default:
		l.refuse("no mail sender", "readers at %s would never get their mail; %s", l.config.OriginFor(nil), senderFix)
	}
	l.readFrom()
}

func (l *loader) readFrom() {
	if l.env.From == "" {
		if l.config.Sender == SenderSMTP || l.config.Sender == SenderResend {
			l.refuse("ASSENT_FROM", "required to send mail; set it to an address that the provider lets you use, such as %s",
				input.ExampleSender)
		}
		l.config.From = netmail.Address{Address: mail.PlaceholderFrom}
		return
	}
	var err error
	if l.config.From, err = input.ParseMailbox(l.env.From); err != nil {
		l.refuse("ASSENT_FROM", "%v", err)
	}
}

func (l *loader) readResend() {
	resend := &l.config.Resend
	resend.APIKey = l.readSecret(varResendAPIKey)
	if !fitsBearerHeader(resend.APIKey) {
		l.refuse(varResendAPIKey, bearerFix)
	}

	resend.WebhookSecret = l.readSecret(varResendWebhookSecret)
	if resend.WebhookSecret != "" && !isWebhookSecret(resend.WebhookSecret) {
		l.refuse(varResendWebhookSecret, "must be whsec_ followed by base64; copy it from the webhook's page at Resend")
	}

	base, err := input.ParseBaseURL(l.env.ResendBaseURL)
	if err != nil {
		l.refuse("ASSENT_RESEND_BASE_URL", "%v; unset it to use Resend itself", err)
		return
	}
	resend.BaseURL = base.String()
}

// WarningsWith adds to the warnings those of a sync that is half set up, which depend on the stored lists too.
func (c *Config) WarningsWith(current *lists.Snapshot) []string {
	warnings := slices.Concat(c.Warnings, c.listmonkWarnings(current))
	hasKey, synced := c.Resend.APIKey != "", current.SyncsToResend()
	switch {
	case synced && !hasKey:
		return append(warnings, varResendAPIKey+": not set, so no list is synced to its topic or segment")
	case synced && c.Resend.WebhookSecret == "":
		return append(warnings, varResendWebhookSecret+
			": not set, so opt-outs at Resend are found only by reconciliation, and bounces not at all")
	case !synced && hasKey && c.SMTPURL != "":
		return append(warnings, varResendAPIKey+
			": has no effect: ASSENT_SMTP_URL carries the mail, and no list has a resend_topic_id or resend_segment_id")
	}
	return warnings
}

// isWebhookSecret checks the form that Standard Webhooks and Svix share.
func isWebhookSecret(secret string) bool {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return prefixed && err == nil && len(key) > 0
}
