package service

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// SettleBatch stores how a batch fared. providerIDs are in the order of its members, where known.
func (s *Service) SettleBatch(ctx context.Context, batch *Batch, providerIDs []string, outcome outbox.Outcome) error {
	return s.settle(ctx, batch.scope(), outcome, func(st *state) {
		if outcome.Succeeded() {
			st.finish(batch.Job.ID)
			for i, member := range batch.Members {
				providerID := ""
				if len(providerIDs) == len(batch.Members) {
					providerID = providerIDs[i]
				}
				st.markSent(member.JobID, member.AttemptID, providerID)
			}
		} else if job := st.leased(batch.Job); job != nil {
			st.releaseBatch(batch, job, outcome)
		} else {
			st.releaseUnfrozen(batch, outcome)
		}
	})
}

// releaseUnfrozen hands back the members of a batch that was never stored, and so never sent.
func (st *state) releaseUnfrozen(batch *Batch, outcome outbox.Outcome) {
	if !outcome.Unasked {
		outcome = outbox.Outcome{Untried: true}
	}
	for _, member := range batch.Members {
		if job := st.leased(&store.Job{ID: member.JobID, Lease: batch.Job.Lease}); job != nil {
			st.release(job, outcome)
		}
	}
}

func (st *state) releaseBatch(batch *Batch, job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, st.Now)
	if outcome.Untried {
		return
	}
	failure := outcome.Failure
	mayBeAboutSender := failure.About == outbox.AboutSender || failure.About == outbox.AboutUnknown
	switch {
	case batch.isRetry && mayBeAboutSender:
		// The frozen bytes may be from earlier settings, or from several senders. Composed anew, each mail is judged with its sender's.
		st.dissolve(batch, job, outbox.Outcome{Untried: true})
	case failure.IsFinal() && failure.InDoubt:
		// Resend will not say what became of this key, so the mails go under others.
		again := *failure
		again.Verdict = outbox.Deferred
		st.dissolve(batch, job, outbox.Outcome{Failure: &again})
	case failure.IsFinal() && len(batch.Members) > 1:
		st.halve(batch, job)
	case failure.IsFinal() || mayBeAboutSender || outcome.Is(outbox.Paused) && !job.InDoubt:
		// A pause may end with other settings, and so with other bytes.
		st.dissolve(batch, job, outcome)
	default:
		st.eachAttempt(batch, func(a *attempt.Attempt) {
			a.MarkWaiting(job.Problem, outcome.Is(outbox.Paused), job.InDoubt, st.Now)
		})
	}
}

func (st *state) eachAttempt(batch *Batch, change func(*attempt.Attempt)) {
	for _, member := range batch.Members {
		if a := st.Attempts[member.AttemptID]; a != nil {
			change(a)
		}
	}
}

// dissolve ends a batch, and gives each member the outcome as its own. If the batch may have been sent, so may they.
func (st *state) dissolve(batch *Batch, batchJob *store.Job, outcome outbox.Outcome) (members []*store.Job) {
	st.finish(batchJob.ID)
	for _, member := range batch.Members {
		if job := st.Jobs[member.JobID]; job != nil {
			job.BatchID, job.InDoubt = uuid.Nil, job.InDoubt || batchJob.InDoubt
			job.Problem = cmp.Or(batchJob.Problem, job.Problem)
			st.release(job, outcome)
			members = append(members, job)
		}
	}
	return members
}

// halve finds the mail that a refusal was about, which Resend does not name:
// each half goes as a batch of its own, until the culprit is alone.
func (st *state) halve(batch *Batch, batchJob *store.Job) {
	halves := [2]uuid.UUID{newID(), newID()}
	batchJob.Problem = "" // It is not known whose it is.
	for i, job := range st.dissolve(batch, batchJob, outbox.Outcome{Untried: true}) {
		job.BatchID = halves[i%2]
	}
}
