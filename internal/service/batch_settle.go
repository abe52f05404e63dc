package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// SettleBatch stores how a batch fared. providerIDs are in the order of its members, where known.
func (s *Service) SettleBatch(ctx context.Context, batch *Batch, providerIDs []string, outcome outbox.Outcome) error {
	s.hearProvider(outcome)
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
			st.releaseUnfrozen(batch)
		}
	})
}

// releaseUnfrozen hands back the members of a batch that was never stored.
func (st *state) releaseUnfrozen(batch *Batch) {
	for _, member := range batch.Members {
		if job := st.leased(&store.Job{ID: member.JobID, Lease: batch.Job.Lease}); job != nil {
			st.release(job, outbox.Outcome{Untried: true})
		}
	}
}

func (st *state) releaseBatch(batch *Batch, job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, st.Now)
	hopeless := job.State == store.Dead
	switch {
	case outcome.Untried:
	case hopeless && job.InDoubt:
		// Under a new key its mails might go twice.
		st.finish(job.ID)
		for _, member := range batch.Members {
			st.finish(member.JobID)
		}
		st.eachAttempt(batch, func(a *attempt.Attempt) { a.MarkGivenUp(job.Problem, true, st.Now) })
	case hopeless && len(batch.Members) > 1:
		st.halve(batch)
	case hopeless || outcome.Is(outbox.Paused) && !job.InDoubt:
		// A pause may end with other settings, and so with other bytes.
		st.dissolve(batch, outcome)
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

// dissolve ends a batch that certainly was not sent, and gives each member the outcome as its own.
func (st *state) dissolve(batch *Batch, outcome outbox.Outcome) (members []*store.Job) {
	st.finish(batch.Job.ID)
	for _, member := range batch.Members {
		if job := st.Jobs[member.JobID]; job != nil {
			job.BatchID = uuid.Nil
			st.release(job, outcome)
			members = append(members, job)
		}
	}
	return members
}

// halve finds the mail that a refusal was about, which Resend does not name:
// each half goes as a batch of its own, until the culprit is alone.
func (st *state) halve(batch *Batch) {
	halves := [2]uuid.UUID{newID(), newID()}
	for i, job := range st.dissolve(batch, outbox.Outcome{Untried: true}) {
		job.BatchID = halves[i%2]
	}
}
