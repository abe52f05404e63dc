package console

import (
	"cmp"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// These are about imported readers who may have left the list's topic at Resend.
const (
	whyUnclear    = "Resend has them switched off for the list’s topic, and cannot say whether they left it or never joined."
	settleUnclear = "If your export shows all who left, import it again and tick “These files mark everyone who has left”."
)

var signupSources = map[string]string{
	consent.SourceInvitation:     "An invitation",
	signupform.SourceForm:        "Your signup form",
	"embed":                      "The form on your site",
	consent.SourceImport:         "An import",
	signupform.SourceConsole:     "This console",
	signupform.SourceAPI:         "Your own site or app",
	signupform.SourcePreferences: "The preferences page",
}

func sourceName(source string) string { return cmp.Or(signupSources[source], source) }

func statusInWords(status consent.Status) (string, tone) {
	switch status {
	case consent.Confirmed:
		return "Subscribed", good
	case consent.Unsubscribed:
		return "Unsubscribed", neutral
	default:
		return "Not confirmed", wary
	}
}

var optOutSources = map[string]string{
	consent.SourceUnanswered:        "They did not answer an invitation to agree again.",
	signupform.SourceConsole:        "It was entered in this console.",
	consent.SourceMoved:             "They changed their address, and the new one has confirmed.",
	consent.SourceLostMove:          "They changed their address, but a restore lost the new one’s confirmation.",
	consent.SourceImport:            "An imported file said so.",
	signupform.SourceOneClick:       "They used the unsubscribe button of their mail program.",
	signupform.SourcePreferences:    "They used the page behind an unsubscribe link.",
	signupform.SourceAPI:            "Your own site or app reported it.",
	contact.SourceWebhook:           "They unsubscribed at Resend.",
	contact.SourceRead:              "A check found that they had unsubscribed at Resend.",
	contact.SourceOutcomeUnknown:    "This was a precaution: it was unclear whether they had unsubscribed at Resend.",
	contact.SourceDeleted:           "Their contact was deleted at Resend.",
	member.SourceUnsubscribed:       "They unsubscribed at listmonk.",
	member.SourceBlocklisted:        "They were blocklisted at listmonk: by their own wish, after a bounce, or by you.",
	member.SourceDeleted:            "They were deleted at listmonk.",
	consent.SourceComplaint:         "They reported a mail as spam.",
	consent.SourceSESComplaint:      "Amazon SES says that they reported a mail as spam.",
	consent.SourcePostmarkComplaint: "Postmark says that they reported a mail as spam.",
	consent.SourceMailgunComplaint:  "Mailgun says that they reported a mail as spam.",
	contact.SourceComplaint:         "They reported a mail as spam.",
}

func (s *shell) skipInWords(skip consent.Skip) string {
	limits := s.Config.Limits
	return cmp.Or(map[consent.Skip]string{
		consent.SkipSuppressed: "Mail to this address was stopped, after a bounce or a spam report.",
		consent.SkipConfirmed:  "They were already subscribed, so there was nothing to confirm.",
		consent.SkipCooldown:   "Another mail had been asked for just before, and that one’s link stayed good.",
		consent.SkipMailboxLimit: fmt.Sprintf("This mailbox had reached its limit of %s a day.",
			counted(limits.MailboxPerDay, "mail")),
		consent.SkipNothingToResend: "A new link was asked for, but no signup was waiting to be confirmed. They need to fill in the signup form.",
		consent.SkipBlocked:         "This address, or its domain, is blocked in the settings.",
		consent.SkipSurge:           "There was a rush of signups, and they already had a link that worked or a mail waiting its turn.",
		consent.SkipTestRun:         "The address belongs to an automatic test that had ended or used up its mails.",
	}[skip], string(skip))
}

func suppressionInWords(cause consent.Suppression) string {
	if cause == consent.Complaint {
		return "They reported one of your mails as spam."
	}
	return "A mail to this address bounced, or it was blocked at your mail provider."
}

// deliveryOf says what became of an attempt's mail.
func (c *Console) deliveryOf(a *attempt.Attempt) statement {
	why := explainProblem(a.Mail.Problem)
	switch a.Mail.Delivery {
	case attempt.Queued:
		if why != "" {
			why = "The last try did not work. " + why + " Assent keeps trying."
		}
		return say(wary, "The mail is waiting to be sent", why).see(waitingTab.Path(), "Open the outbox")
	case attempt.Held:
		return say(wary, "The mail is held back",
			"It was asked for in a rush of signups, or without the form’s check against bots.",
			"It goes if they wait on the signup page, if others like it are confirmed, or if you release it. Otherwise it is dropped after a day.").see(heldTab.Path(), "Open the outbox")
	case attempt.Paused:
		return say(bad, "The mail is waiting, as your mail service is taking none", why)
	case attempt.Sent:
		if c.capturing() {
			return say(neutral, "The mail was caught in the local inbox",
				"No real mail is sent until a mail service is set up.")
		}
		return say(neutral, "The mail was sent", "No report of its arrival has come.", why)
	case attempt.Delivered:
		return say(good, "The mail was delivered", "Their mail provider accepted it.")
	case attempt.Bounced:
		return say(bad, "The mail bounced",
			"Their mail provider sent it back. The address may have a typo, or the mailbox may be full.", why)
	case attempt.Failed:
		return say(bad, "The mail was not sent", why)
	default:
		return say(wary, "It is not known whether the mail went", "Your mail service did not answer.", why)
	}
}

// endOf says why a link can no longer be used.
func endOf(a *attempt.Attempt) string {
	switch a.Reason {
	case attempt.Replaced:
		return "A newer mail took its place."
	case attempt.Cancelled:
		if a.Flow == attempt.Verification {
			return "Your app called it off."
		}
		return "They unsubscribed before using it."
	case attempt.Undeliverable:
		return "Its mail was given up."
	default:
		return "It was not used within " + span(a.Lifetime()) + "."
	}
}

func jobName(kind store.JobKind) string {
	return cmp.Or(map[store.JobKind]string{
		store.InvitationJob:     "Invitation",
		store.MailJob:           "Confirmation mail",
		store.BatchJob:          "Bundle of mails",
		store.DataLinkJob:       "Mail with a link to their own data",
		store.WelcomeJob:        "Welcome mail",
		store.TestMailJob:       "Mail of an automatic test",
		store.WebhookJob:        "Message to your app",
		store.OptInJob:          "Update for Resend",
		store.OptOutJob:         "Unsubscribe for Resend",
		store.ImportedJob:       "Imported reader for Resend",
		store.ImportedOptOutJob: "Imported unsubscribe for Resend",
		store.UnclearJob:        "Imported reader who may have left",
		store.BulkJob:           "Transfer of an import to Resend",
		store.UnsuppressJob:     "Allowing mail again at Resend",
		store.EraseContactJob:   "Erasure at Resend",
		store.ReconcileJob:      "Routine comparison with Resend",

		store.ListmonkOptInJob:    "Update for listmonk",
		store.ListmonkOptOutJob:   "Unsubscribe for listmonk",
		store.ListmonkImportedJob: "Imported reader for listmonk",
		store.ListmonkEraseJob:    "Erasure at listmonk",
		store.ListmonkPollJob:     "Routine check of listmonk",
	}[store.FamilyOf(kind)], string(kind))
}

func (c *Console) jobInWords(job *store.Job) string {
	why := explainProblem(job.Problem)
	switch wait := job.RunAt.Sub(c.Commits.Now()); {
	case isUnclear(job):
		return prose("They get no broadcasts until you decide.", whyUnclear, settleUnclear)
	case job.IsDead():
		return cmp.Or(why, "It cannot succeed as it is.")
	case job.State == store.Held:
		return "Held in a rush of signups."
	case job.State == store.Unsolved:
		return "The signup did not pass the form’s check against bots."
	case job.State == store.Batched && job.Kind == store.ImportedJob:
		return "Goes with the rest of the import, which can take hours."
	case job.State == store.Batched:
		return "Goes with a bundle of mails."
	case job.Kind == store.BulkJob:
		return prose(why, "Assent is taking imported readers to Resend. Hold your next issue until this has gone.")
	case job.Lease != uuid.Nil:
		return prose("Being tried right now.", why)
	case job.PausedSender != "":
		return prose(why, "It goes as soon as your mail service takes mail from this sender again.")
	case wait > 0:
		return prose(why, "Next try in "+span(wait)+".")
	case job.Kind == store.ImportedJob || job.Kind == store.ImportedOptOutJob:
		return prose(why, "In line with the rest of the import, which can take hours.")
	}
	return prose(why, "In line.")
}

func isUnclear(job *store.Job) bool { return job.Kind == store.UnclearJob && job.IsDead() }
