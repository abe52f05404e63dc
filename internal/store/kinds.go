package store

import (
	"strings"
)

// BatchJob repeats one frozen request to Resend. Its payload is the request, sealed.
const BatchJob JobKind = "batch"

// BulkJob takes the imported subscribers who wait for it to Resend. There is at most one.
const BulkJob JobKind = "bulk-sync"

// WebhookJob starts the kind of the jobs that tell one endpoint of a change. Their payload is the change, which holds only IDs.
const WebhookJob JobKind = "webhook"

// EraseContactJob deletes an erased person's contacts at Resend. Its payload is a contactErasure, sealed.
const EraseContactJob JobKind = "erase-contact"

// MailJob sends one attempt's mail. Its payload is the token and the code, sealed.
const MailJob JobKind = "mail"

// JobKinds are what a filter may name.
var JobKinds = []JobKind{
	MailJob, BatchJob, WelcomeJob, TestMailJob, WebhookJob,
	OptInJob, OptOutJob, ImportedJob, ImportedOptOutJob, UnclearJob, BulkJob, EraseContactJob, ReconcileJob,
}

// FamilyOf is the one of JobKinds that a kind comes under. Only webhooks have more: one for each endpoint.
func FamilyOf(kind JobKind) JobKind {
	if strings.HasPrefix(string(kind), string(WebhookJob)+"-") {
		return WebhookJob
	}
	return kind
}

func IsMail(job *Job) bool { return job.Kind == MailJob || job.Kind == TestMailJob }

// IsMessage tells a mail or a webhook from what is owed to Resend.
func IsMessage(job *Job) bool {
	return IsMail(job) || job.Kind == BatchJob || job.Kind == WelcomeJob || FamilyOf(job.Kind) == WebhookJob
}

// ReconcileJob compares Resend with the ledger, a slice at a time. There is one, and it is never finished.
const ReconcileJob JobKind = "reconcile"

// A sync job brings one subscriber's contact at Resend up to date. It has the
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

// TestMailJob is a MailJob that is captured, whatever carries the real mail.
const TestMailJob JobKind = "test-mail"

// WelcomeJob greets the subscriber that is its subject. Its payload is the list's key.
const WelcomeJob JobKind = "welcome"
