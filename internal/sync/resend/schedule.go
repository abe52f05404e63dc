package resend

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// ReconcileEvery reconciles until ctx ends: at the first start, after the lists'
// topics or segments have changed, and this long after each has finished. It is
// a job in the outbox, so one replica does it, and another goes on if that dies.
func (p *Syncer) ReconcileEvery(ctx context.Context, interval time.Duration) {
	if err := p.contacts.ScheduleReconciliation(ctx); err != nil && ctx.Err() == nil {
		p.log.Error("scheduling reconciliation failed", "error", err)
	}
	p.worker(source(store.ReconcileJob, func(job *store.Job) outbox.Task {
		r := &Reconciliation{Syncer: p, mark: "reconcile on schedule"}
		return outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			// It writes nothing to Resend, so it needs no grace.
			Run: func(context.Context) outbox.Outcome { return r.runIfDue(ctx, interval) },
			Settle: func(ctx context.Context, outcome outbox.Outcome) error {
				return p.contacts.SettleReconciliation(ctx, job, outcome, r.place.FinishedAt.Add(interval))
			},
		}
	})).Run(ctx)
}

func (r *Reconciliation) runIfDue(ctx context.Context, interval time.Duration) outbox.Outcome {
	failure := ownFailure(r.load(ctx))
	if r.Finished() {
		if r.contacts.Commits.Now().Before(r.place.FinishedAt.Add(interval)) {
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
		r.log.Info("reconciled with Resend", "contacts", report.Contacts, "subscribers", report.Subscribers, "left_at_resend", report.LeftAtResend,
			"opt_outs_drifted", report.Drifted, "not_yet_written", report.Owed, "segment_members_not_in_ledger", report.UnknownMembers,
			"confirmed_not_in_segment", report.MissingMembers, "erased_still_at_resend", report.Leftovers)
		for _, fault := range report.Faults {
			r.log.Error("sync with Resend is blocked by a setting", "problem", fault)
		}
	case ctx.Err() != nil:
		return outbox.Outcome{Untried: true}
	default:
		r.log.Warn("reconciliation is held up", "problem", failure.Reason)
		keepTrying(failure)
	}
	return outbox.Outcome{Failure: failure}
}
