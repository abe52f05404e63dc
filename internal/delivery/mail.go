package delivery

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const waitedAndReissued = "it waited too long, so a mail with a new link took its place"

// triageMail returns those of the claimed mail jobs that should be sent. It
// reissues the attempts of the others, or gives their mail up.
func (s *Jobs) triageMail(ctx context.Context, jobs []*store.Job) (due []*txn.Mail, err error) {
	ids := make([]uuid.UUID, len(jobs))
	for i, job := range jobs {
		ids[i] = job.SubjectID
	}
	attempts, err := s.Attempts.ByIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	optOuts, err := s.optOutPaths(ctx, attempts)
	if err != nil {
		return nil, err
	}
	var stale []*txn.Mail
	for _, job := range jobs {
		mail := &txn.Mail{Job: job, Attempt: attempts[job.SubjectID], OptOutPath: optOuts[job.SubjectID]}
		if !isToSend(mail.Attempt, job, s.Commits.Now()) {
			stale = append(stale, mail)
			continue
		}
		failure := s.openMail(mail)
		if failure == nil {
			due = append(due, mail)
			continue
		}
		if err := s.settleMail(ctx, mail, outbox.Outcome{DecidedLocally: true, Failure: failure}); err != nil {
			return nil, err
		}
	}
	if len(stale) == 0 {
		return due, nil
	}
	return due, s.retire(ctx, stale)
}

// isToSend reports whether a mail should go as it is. The attempt may be nil.
func isToSend(a *attempt.Attempt, job *store.Job, now time.Time) bool {
	return a != nil && !a.IsReportedSent() && a.NextStep(job.OutcomeUnknown, now) == attempt.Send
}

func (s *Jobs) openMail(mail *txn.Mail) *outbox.Failure {
	if s.Blocked.Blocks(mail.Attempt.Address) { // It may have been blocked after the mail was queued.
		return &outbox.Failure{Verdict: outbox.Refused, Reason: optin.ErrBlocked.Error()}
	}
	var err error
	mail.Token, mail.Code, err = s.Attempts.OpenPayload(mail.Job)
	if err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: err.Error()}
	}
	return nil
}

// retire ends mail jobs whose links have ended or will expire soon, or whose mail went after all.
func (s *Jobs) retire(ctx context.Context, stale []*txn.Mail) error {
	var scope txn.Scope
	for _, mail := range stale {
		scope.Add(txn.JobWithAttempt(mail.Job, mail.Attempt))
		if mail.Attempt != nil {
			scope.Add(s.Attempts.OwnerScope(mail.Attempt))
		}
	}
	retired, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (retired []attempt.Attempt, _ error) {
		for _, mail := range stale {
			job := tx.LeasedJob(mail.Job)
			if job == nil {
				continue
			}
			a := tx.AttemptOf(job)
			// The first check ran without locks and on another reading of the clock, so this one decides.
			if isToSend(a, job, tx.Now) {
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
		return retired, nil
	})
	s.logDeliveries(ctx, retired)
	return err
}

// reissueOrGiveUp ends a mail whose link is too old to send. If the mail is still
// wanted and no new one replaces it, its job is kept, dead, for the operator.
func (s *Jobs) reissueOrGiveUp(tx *txn.Tx, a *attempt.Attempt, job *store.Job) {
	problem, subscriber := withLastProblem("its link ended before it could be sent", job), tx.SubscriberOf(a)
	switch {
	case a.IsReportedSent():
		tx.DeleteJob(job.ID)
	case a.NextStep(job.OutcomeUnknown, tx.Now) == attempt.Reissue && subscriber.MayReissue(a):
		tx.DeleteJob(job.ID)
		s.Attempts.Reissue(tx, a, subscriber.StillOpen(a))
		problem = withLastProblem(waitedAndReissued, job)
	case a.IsWanted() && (a.Flow == attempt.Verification || len(subscriber.StillOpen(a)) > 0):
		if job.OutcomeUnknown {
			problem = withLastProblem("its link ended, and it is not known whether it was sent", job)
		}
		failure := &outbox.Failure{Verdict: outbox.Broken, Reason: problem}
		outbox.Release(job, outbox.Outcome{Failure: failure}, tx.Now)
	default:
		tx.DeleteJob(job.ID)
	}
	a.MarkGivenUp(problem, job.OutcomeUnknown, tx.Now)
}

func withLastProblem(outcome string, job *store.Job) string {
	if job.Problem == "" {
		return outcome
	}
	return outcome + "; the last try failed with: " + job.Problem
}

// settleMail stores the outcome of a mail that is not in a batch.
func (s *Jobs) settleMail(ctx context.Context, mail *txn.Mail, outcome outbox.Outcome) error {
	scope := txn.Attempts(mail.Attempt)
	// A success is stored even if we have lost the lease, so the job need not be loaded.
	if !outcome.Succeeded() {
		scope.Add(txn.Jobs(mail.Job.ID))
	}
	if outcome.IsHardBounce() {
		suppressing, err := s.Subscribers.SuppressionScope(ctx, mail.Attempt.Address)
		if err != nil {
			return err
		}
		scope.Add(suppressing)
	}
	return s.settle(ctx, scope, outcome, func(tx *txn.Tx) {
		if outcome.Succeeded() {
			markSent(tx, mail.Job.ID, mail.Attempt.ID, "")
			// If the reader was erased during the send, the local inbox may have just captured a copy.
			if tx.Attempt(mail.Attempt.ID) == nil {
				tx.DeleteCapturedMail(mail.Attempt.Mail.MessageID)
			}
		} else if job := tx.LeasedJob(mail.Job); job != nil {
			release(tx, job, outcome)
		}
		if outcome.IsHardBounce() {
			s.suppressRecipient(tx, mail.Attempt)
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

// release hands back a mail job that did not succeed, and records the reason on its attempt.
func release(tx *txn.Tx, job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, tx.Now)
	a := tx.AttemptOf(job)
	if a == nil || outcome.Untried {
		return
	}
	// The operator need not see a mail that nobody waits for, one that went after all, or one to an address that they have blocked.
	blocked := outcome.DecidedLocally && outcome.Is(outbox.Refused)
	if blocked || job.IsDead() && (!a.IsWanted() || a.IsReportedSent()) {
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
			s.Log.WarnContext(ctx, "mail not sent", s.Attempts.LogAttrs(a),
				"delivery", string(a.Mail.Delivery), "problem", a.Mail.Problem)
		}
	}
}
