package delivery

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// settleBatch stores a batch's outcome. providerIDs are in the order of its members, where known.
func (s *Jobs) settleBatch(ctx context.Context, batch *mailBatch, providerIDs []string, outcome outbox.Outcome) error {
	return s.settle(ctx, batch.scope(), outcome, func(tx *txn.Tx) {
		if outcome.Succeeded() {
			tx.DeleteJob(batch.Job.ID)
			for i, member := range batch.Members {
				providerID := ""
				if len(providerIDs) == len(batch.Members) {
					providerID = providerIDs[i]
				}
				markSent(tx, member.JobID, member.AttemptID, providerID)
			}
		} else if job := tx.LeasedJob(batch.Job); job != nil {
			releaseBatch(tx, batch, job, outcome)
		} else {
			releaseUnstored(tx, batch, outcome)
		}
	})
}

// releaseUnstored hands back the members of a batch that was never stored, and so never sent.
func releaseUnstored(tx *txn.Tx, batch *mailBatch, outcome outbox.Outcome) {
	if !outcome.DecidedLocally {
		outcome = outbox.Outcome{Untried: true}
	}
	for _, member := range batch.Members {
		if job := tx.LeasedJob(&store.Job{ID: member.JobID, Lease: batch.Job.Lease}); job != nil {
			release(tx, job, outcome)
		}
	}
}

func releaseBatch(tx *txn.Tx, batch *mailBatch, job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, tx.Now)
	if outcome.Untried {
		return
	}
	failure := outcome.Failure
	mayBeAboutSender := failure.About == outbox.AboutSender || failure.About == outbox.AboutUnknown
	switch {
	case batch.isRetry && mayBeAboutSender:
		// The stored bytes may come from earlier settings, or from several senders.
		// Once composed again, each mail is retried or paused with its own sender.
		dissolve(tx, batch, job, outbox.Outcome{Untried: true})
	case failure.IsFinal() && failure.OutcomeUnknown:
		// Resend will not say whether it sent the mails under this key, so they are retried with new keys.
		again := *failure
		again.Verdict = outbox.Deferred
		dissolve(tx, batch, job, outbox.Outcome{Failure: &again})
	case failure.IsFinal() && len(batch.Members) > 1:
		halve(tx, batch, job)
	case failure.IsFinal() || mayBeAboutSender || outcome.Is(outbox.Paused) && !job.OutcomeUnknown:
		// The operator may end a pause by changing the settings, so the mails must be composed again.
		dissolve(tx, batch, job, outcome)
	default:
		eachAttempt(tx, batch, func(a *attempt.Attempt) {
			a.MarkWaiting(job.Problem, outcome.Is(outbox.Paused), job.OutcomeUnknown, tx.Now)
		})
	}
}

func eachAttempt(tx *txn.Tx, batch *mailBatch, change func(*attempt.Attempt)) {
	for _, member := range batch.Members {
		if a := tx.Attempt(member.AttemptID); a != nil {
			change(a)
		}
	}
}

// dissolve ends a batch, and gives each member the outcome as its own.
// If the batch may have been sent, so may its members.
func dissolve(tx *txn.Tx, batch *mailBatch, batchJob *store.Job, outcome outbox.Outcome) (members []*store.Job) {
	tx.DeleteJob(batchJob.ID)
	for _, member := range batch.Members {
		if job := tx.Job(member.JobID); job != nil {
			job.BatchID, job.OutcomeUnknown = uuid.Nil, job.OutcomeUnknown || batchJob.OutcomeUnknown
			job.Problem = cmp.Or(batchJob.Problem, job.Problem)
			release(tx, job, outcome)
			members = append(members, job)
		}
	}
	return members
}

// halve finds the mail that a refusal was about, which Resend does not name:
// each half goes as a batch of its own, until the culprit is alone.
func halve(tx *txn.Tx, batch *mailBatch, batchJob *store.Job) {
	halves := [2]uuid.UUID{store.NewID(), store.NewID()}
	batchJob.Problem = "" // We do not know which member caused it.
	for i, job := range dissolve(tx, batch, batchJob, outbox.Outcome{Untried: true}) {
		job.BatchID = halves[i%2]
	}
}
