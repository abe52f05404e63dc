package proof

import (
	"cmp"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// A signup may name any source, so one that uses the name of an opt-out's source gets no explanation.
var sources = map[consent.Action]map[string]string{
	consent.OptIn: {
		consent.SourceInvitation: "An invitation from the publisher",
		"form":                   "A signup form",
		"api":                    "The publisher’s own website or app",
		"preferences":            "The subscription page behind an unsubscribe link",
	},
	consent.OptOut: {
		"one-click":                     "The unsubscribe button of a mail program",
		"preferences":                   "The subscription page behind an unsubscribe link",
		"api":                           "Recorded by the publisher, or by their website or app",
		"console":                       "Entered by the publisher in their console",
		consent.SourceImport:            "A file that the publisher imported",
		contact.SourceWebhook:           "An unsubscribe reported by Resend, the publisher’s email service",
		contact.SourceRead:              "An unsubscribe found in a check of Resend, the publisher’s email service",
		contact.SourceOutcomeUnknown:    "A precaution: it was unclear whether the reader had unsubscribed at Resend, the publisher’s email service",
		contact.SourceDeleted:           "The contact was deleted at Resend, the publisher’s email service",
		member.SourceUnsubscribed:       "An unsubscribe at listmonk, the publisher’s newsletter program",
		member.SourceBlocklisted:        "The address was blocklisted at listmonk, the publisher’s newsletter program",
		member.SourceDeleted:            "The subscriber was deleted at listmonk, the publisher’s newsletter program",
		contact.SourceComplaint:         "The reader reported an email as spam",
		consent.SourceComplaint:         "The reader reported an email as spam",
		consent.SourceSESComplaint:      "The reader reported an email as spam, according to Amazon SES",
		consent.SourcePostmarkComplaint: "The reader reported an email as spam, according to Postmark",
		consent.SourceMailgunComplaint:  "The reader reported an email as spam, according to Mailgun",
		consent.SourceUnanswered:        "The publisher ended the subscription, because an invitation to confirm it went unanswered",
		consent.SourceMoved:             "A change of address, which the new address confirmed",
		consent.SourceLostMove:          "A change of address, recorded again from the log after a backup was restored",
		consent.SourceRestore:           "An earlier unsubscribe, recorded again from the log after a backup was restored",
	},
}

func sourceInWords(action, source string) string {
	if words, explained := sources[consent.Action(action)][source]; explained {
		return words
	}
	return "Named in the request as “" + source + "”"
}

func statusInWords(status string) string {
	return cmp.Or(map[consent.Status]string{
		consent.Confirmed:    "Subscribed",
		consent.Unsubscribed: "Unsubscribed",
		consent.Pending:      "Not subscribed: requested, but not confirmed",
	}[consent.Status(status)], status)
}

func suppressionInWords(cause string) string {
	return cmp.Or(map[consent.Suppression]string{
		consent.Bounce:    "An email could not be delivered, or the address was blocked at the mail provider.",
		consent.Complaint: "An email was reported as spam.",
	}[consent.Suppression(cause)], cause)
}

func methodInWords(method string) string {
	return cmp.Or(map[attempt.Method]string{
		attempt.ByLink: "Opening the link in the email, then pressing the button",
		attempt.ByCode: "Typing the six-digit code from the email",
	}[attempt.Method(method)], method)
}

func ipInWords(ip string) string {
	if ip == "" {
		return "IP address not recorded"
	}
	return "IP address " + ip
}
