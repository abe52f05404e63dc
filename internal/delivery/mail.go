package delivery

import (
	"context"
	"log/slog"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const waitedAndReissued = "it waited too long, so a mail with a new link took its place"

// TriageMail returns those of the claimed mail jobs that should be sent. It
// issues the attempts of the rest anew, or gives their mail up.
func (s *Jobs) TriageMail(ctx context.Context, jobs []*store.Job) (due []*txn.Mail, err error) {
	ids := make([]uuid.UUID, len(jobs))
	for i, job := range jobs {
		ids[i] = job.SubjectID
	}
	attempts, err := s.Attempts.ByIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	var stale []*txn.Mail
	for _, job := range jobs {
		mail := &txn.Mail{Job: job, Attempt: attempts[job.SubjectID]}
		if mail.Attempt == nil || mail.Attempt.NextStep(job.OutcomeUnknown, s.Commits.Now()) != attempt.Send {
			stale = append(stale, mail)
		} else if failure := s.openMail(mail); failure == nil {
			due = append(due, mail)
		} else if err := s.SettleMail(ctx, mail, outbox.Outcome{Unasked: true, Failure: failure}); err != nil {
			return nil, err
		}
	}
	if len(stale) == 0 {
		return due, nil
	}
	return due, s.retire(ctx, stale)
}

func (s *Jobs) openMail(mail *txn.Mail) *outbox.Failure {
	if s.Blocked.Blocks(mail.Attempt.Address) { // since it was asked for
		return &outbox.Failure{Verdict: outbox.Refused, Reason: optin.ErrBlocked.Error()}
	}
	var err error
	if mail.Token, mail.Code, err = s.Attempts.OpenPayload(mail.Job); err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: err.Error()}
	}
	return nil
}

// retire ends mail jobs whose links are dead or nearly so.
func (s *Jobs) retire(ctx context.Context, stale []*txn.Mail) error {
	var scope txn.Scope
	for _, mail := range stale {
		scope.Add(txn.JobWithAttempt(mail.Job, mail.Attempt))
		if mail.Attempt != nil {
			scope.Add(s.Attempts.OwnerScope(mail.Attempt))
		}
	}
	var retired []attempt.Attempt
	err := s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		retired = nil
		for _, mail := range stale {
			job := tx.LeasedJob(mail.Job)
			if job == nil {
				continue
			}
			a := tx.AttemptOf(job)
			if a != nil && a.NextStep(job.OutcomeUnknown, tx.Now) == attempt.Send { // by the clock that counts
				release(tx, job, outbox.Outcome{Untried: true})
				continue
			}
			if a == nil {
				tx.DeleteJob(job.ID)
				continue
			}
			s.reissueOrGiveUp(tx, a, job)
			retired = append(retired, *a)
		}
	})
	if err == nil {
		s.logDeliveries(ctx, retired)
	}
	return err
}

// reissueOrGiveUp ends a mail that cannot go with the link that it has. If it is
// still wanted and no other takes its place, its job stays, dead, for the operator.
func (s *Jobs) reissueOrGiveUp(tx *txn.Tx, a *attempt.Attempt, job *store.Job) {
	problem, subscriber := withLastProblem("its link ended before it could be sent", job), tx.SubscriberOf(a)
	switch {
	case a.NextStep(job.OutcomeUnknown, tx.Now) == attempt.Reissue && subscriber.MayReissue(a):
		tx.DeleteJob(job.ID)
		s.Attempts.Reissue(tx, a, subscriber.StillOpen(a))
		problem = withLastProblem(waitedAndReissued, job)
	case a.IsWanted() && (a.Flow == attempt.Verification || len(subscriber.StillOpen(a)) > 0):
		if job.OutcomeUnknown {
			problem = withLastProblem("its link ended, and it is not known whether it was sent", job)
		}
		outbox.Release(job, outbox.Outcome{Failure: &outbox.Failure{Verdict: outbox.Broken, Reason: problem}}, tx.Now)
	default:
		tx.DeleteJob(job.ID)
	}
	a.MarkGivenUp(problem, job.OutcomeUnknown, tx.Now)
}

func withLastProblem(outcome string, job *store.Job) string {
	if job.Problem == "" {
		return outcome
	}
	return outcome + "; the last try met: " + job.Problem
}

// SettleMail stores how a mail that was sent on its own fared.
func (s *Jobs) SettleMail(ctx context.Context, mail *txn.Mail, outcome outbox.Outcome) error {
	scope := txn.Attempts(mail.Attempt)
	// A success is a fact whoever holds the lease by now, so the job need not be looked at.
	if !outcome.Succeeded() {
		scope.Add(txn.Jobs(mail.Job.ID))
	}
	return s.settle(ctx, scope, outcome, func(tx *txn.Tx) {
		if outcome.Succeeded() {
			if markSent(tx, mail.Job.ID, mail.Attempt.ID, ""); tx.Attempt(mail.Attempt.ID) == nil {
				tx.DeleteCapturedMail(mail.Attempt.Mail.MessageID) // it may have been captured just after an erasure
			}
		} else if job := tx.LeasedJob(mail.Job); job != nil {
			release(tx, job, outcome)
		}
	})
}

// settle runs a command that stores an outcome for the scope's attempts, and logs it.
func (s *Jobs) settle(ctx context.Context, scope txn.Scope, outcome outbox.Outcome, apply func(*txn.Tx)) error {
	settled, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (settled []attempt.Attempt, _ error) {
		apply(tx)
		for _, a := range tx.NamedAttempts() {
			settled = append(settled, *a)
		}
		return settled, nil
	})
	if !outcome.Untried {
		s.logDeliveries(ctx, settled)
	}
	return err
}

func markSent(tx *txn.Tx, jobID, attemptID uuid.UUID, providerID string) {
	tx.DeleteJob(jobID)
	if a := tx.Attempt(attemptID); a != nil {
		a.MarkSent(providerID, tx.Now)
	}
}

// release hands back a mail job that did not succeed, and tells its attempt why.
func release(tx *txn.Tx, job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, tx.Now)
	a := tx.AttemptOf(job)
	if a == nil || outcome.Untried {
		return
	}
	// The operator need not see a mail that nobody waits for, or one to an address that they have blocked.
	if blocked := outcome.Unasked && outcome.Is(outbox.Refused); blocked || job.IsDead() && !a.IsWanted() {
		tx.DeleteJob(job.ID)
	}
	switch outcome.Failure.Verdict {
	case outbox.Refused:
		a.MarkRefused(job.Problem, job.OutcomeUnknown, tx.Now)
	case outbox.Broken:
		a.MarkGivenUp(job.Problem, job.OutcomeUnknown, tx.Now)
	default:
		a.MarkWaiting(job.Problem, outcome.Is(outbox.Paused), job.OutcomeUnknown, tx.Now)
	}
}

func (s *Jobs) logDeliveries(ctx context.Context, attempts []attempt.Attempt) {
	for i := range attempts {
		if a := &attempts[i]; a.Mail.Delivery == attempt.Sent || a.Mail.Reported {
			s.Log.LogAttrs(ctx, slog.LevelInfo, "mail sent", s.Attempts.LogAttrs(a))
		} else {
			s.Log.WarnContext(ctx, "mail not sent", s.Attempts.LogAttrs(a), "delivery", string(a.Mail.Delivery), "problem", a.Mail.Problem)
		}
	}
}
