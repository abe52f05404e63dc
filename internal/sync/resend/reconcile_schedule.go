package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

var reconcileJobID = uuid.NewSHA1(uuid.Nil, []byte(store.ReconcileJob))

const (
	// scheduleEntry holds the scheduled reconciliation's progress. Without it, one is due.
	scheduleEntry = "reconcile on schedule"
	// schedulePoll is how often the job looks whether another process has made one due.
	schedulePoll = 5 * time.Minute
)

// ReconcileUnsynced is a hook for a process that syncs no list, and so queues no job for an opt-out or an erasure.
// The lists may be synced by another process, or again after a restart, so it makes a reconciliation due.
func (c *Contacts) ReconcileUnsynced(changes *txn.Changes) {
	isOptOut := func(line consent.Event) bool { return line.Action == consent.OptOut }
	if len(c.Targets()) == 0 && (len(changes.ErasedAddresses) > 0 || slices.ContainsFunc(changes.Ledger, isOptOut)) {
		changes.Tx.DeleteEntries(scheduleEntry)
	}
}

// ReconcileEvery reconciles until ctx ends: at the first start, after the lists'
// topics or segments have changed, and this long after each has finished. It is
// a job in the outbox, so one replica does it, and another goes on if that dies.
func (s *Syncer) ReconcileEvery(ctx context.Context, interval time.Duration) {
	if err := s.contacts.Commits.Do(ctx, txn.Jobs(reconcileJobID), queueReconciliation); err != nil && ctx.Err() == nil {
		s.log.Error("scheduling reconciliation failed", "error", err)
	}
	s.worker(sync.Source(store.ReconcileJob, func(job *store.Job) outbox.Task {
		r := &Reconciliation{Syncer: s, entry: scheduleEntry}
		return outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			// It writes nothing to Resend, so it needs no grace.
			Run: func(context.Context) outbox.Outcome { return r.runIfDue(ctx, interval) },
			Settle: func(ctx context.Context, outcome outbox.Outcome) error {
				return r.settle(ctx, job, outcome, r.progress.FinishedAt.Add(interval))
			},
		}
	})).Run(ctx)
}

func (r *Reconciliation) runIfDue(ctx context.Context, interval time.Duration) outbox.Outcome {
	failure := sync.OwnFailure(r.load(ctx))
	if r.Finished() {
		if r.contacts.Commits.Now().Before(r.progress.FinishedAt.Add(interval)) {
			return outbox.Outcome{}
		}
		r.restart()
	}
	for failure == nil && !r.Finished() {
		failure = r.Advance(ctx)
	}
	switch {
	case failure == nil:
		report := r.Report()
		r.log.Info("reconciled with Resend", "contacts", report.Contacts, "subscribers", report.Subscribers,
			"left_at_resend", report.LeftAtResend, "opt_outs_drifted", report.Drifted,
			"not_yet_written", report.NotWritten, "segment_members_not_in_ledger", report.UnknownMembers,
			"confirmed_not_in_segment", report.MissingMembers, "erased_still_at_resend", report.Leftovers,
			"suppressed_at_resend", report.Suppressed, "unsuppressed_at_resend", report.Unsuppressed)
		for _, fault := range report.Faults {
			r.log.Error("sync with Resend is blocked by a setting", "problem", fault)
		}
	case ctx.Err() != nil:
		return outbox.Outcome{Untried: true}
	default:
		r.log.Warn("reconciliation is held up", "problem", failure.Reason)
		sync.KeepTrying(failure)
	}
	return outbox.Outcome{Failure: failure}
}

// queueReconciliation makes sure that the job exists, and has it run soon to see whether anything is due.
func queueReconciliation(tx *txn.Tx) {
	if job := tx.Job(reconcileJobID); job == nil {
		tx.QueueJob(store.NewJob(reconcileJobID, store.ReconcileJob, tx.Now))
	} else if job.Lease == uuid.Nil {
		job.State, job.RunAt = store.Ready, tx.Now
	}
}

// settle returns the job to the queue, to run again by next unless it failed.
func (r *Reconciliation) settle(ctx context.Context, claimed *store.Job, outcome outbox.Outcome, next time.Time) error {
	return r.contacts.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
		if job := tx.LeasedJob(claimed); job != nil && outcome.Succeeded() {
			sync.RunAgainAt(job, tx.Now.Add(min(next.Sub(tx.Now), schedulePoll)))
		} else if job != nil {
			outbox.Release(job, outcome, tx.Now)
		}
	})
}
