package store

import "strings"

// The kinds of job that send a message.
const (
	// MailJob sends one attempt's mail. Its payload is the token and the code, sealed.
	MailJob JobKind = "mail"
	// TestMailJob is a MailJob that is captured, whatever sends the real mail.
	TestMailJob JobKind = "test-mail"
	// InvitationJob is a MailJob that goes behind all other mail.
	InvitationJob JobKind = "invitation"
	// BatchJob repeats one stored request to Resend. Its payload is the request, sealed.
	BatchJob JobKind = "batch"
	// WelcomeJob greets the subscriber that is its subject. Its payload is the list's key.
	WelcomeJob JobKind = "welcome"
	// DataLinkJob mails its subject, a subscriber, the link to their own data. Its payload is the language.
	DataLinkJob JobKind = "data-link"
	// WebhookJob starts the kind of each endpoint's jobs. Their payload is the change, which holds only IDs.
	WebhookJob JobKind = "webhook"
)

// A sync job brings one subscriber's contact at the provider up to date. It has the
// subscriber's ID, so there is at most one. Its kind is the urgency of its next step.
const (
	OptOutJob JobKind = "sync-opt-out"
	OptInJob  JobKind = "sync"
	// These are an import's backlog. An ImportedJob is Batched while it waits for the BulkJob.
	ImportedOptOutJob JobKind = "sync-imported-opt-out"
	ImportedJob       JobKind = "sync-imported"
	// UnclearJob is dead until the operator says that its imported reader has not left the topic.
	UnclearJob JobKind = "sync-unclear"
)

// The sync's other kinds of job.
const (
	// BulkJob takes the imported subscribers who wait for it to Resend. There is at most one.
	BulkJob JobKind = "bulk-sync"
	// EraseContactJob deletes an erased person's contacts at Resend. Its payload names them, sealed.
	EraseContactJob JobKind = "erase-contact"
	// UnsuppressJob takes an address off Resend's suppression list. Its payload is the address, sealed.
	UnsuppressJob JobKind = "unsuppress"
	// ReconcileJob compares Resend with the ledger, a page at a time. There is one, and it is never deleted.
	ReconcileJob JobKind = "reconcile"
)

// JobKinds are what a filter may name.
var JobKinds = []JobKind{
	MailJob, InvitationJob, BatchJob, WelcomeJob, DataLinkJob, TestMailJob, WebhookJob,
	OptInJob, OptOutJob, ImportedJob, ImportedOptOutJob, UnclearJob, BulkJob, EraseContactJob, ReconcileJob,
	UnsuppressJob,
	ListmonkOptInJob, ListmonkOptOutJob, ListmonkImportedJob, ListmonkEraseJob, ListmonkPollJob,
}

// FamilyOf is the one of JobKinds that a kind comes under. Only webhooks have more: one for each endpoint.
func FamilyOf(kind JobKind) JobKind {
	if strings.HasPrefix(string(kind), string(WebhookJob)+"-") {
		return WebhookJob
	}
	return kind
}

// IsRoutine reports whether a kind's one job repeats for ever, so that neither its waiting nor its age says anything.
func IsRoutine(kind JobKind) bool { return kind == ListmonkPollJob || kind == ReconcileJob }

// IsMail reports whether a job sends an attempt's mail.
func IsMail(job *Job) bool {
	return job.Kind == MailJob || job.Kind == TestMailJob || job.Kind == InvitationJob
}

// SendsMail reports whether a job sends any kind of mail.
func SendsMail(job *Job) bool {
	return IsMail(job) || job.Kind == BatchJob || job.Kind == WelcomeJob || job.Kind == DataLinkJob
}

// IsMessage reports whether a job sends a mail or a webhook, and so is no part of the sync.
func IsMessage(job *Job) bool { return SendsMail(job) || FamilyOf(job.Kind) == WebhookJob }
