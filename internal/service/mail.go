package service

import (
	"context"
	"log/slog"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

const waitedAndReissued = "it waited too long, so a mail with a new link took its place"

// DueMail is a leased mail job that should be sent now.
type DueMail struct {
	Job         *store.Job
	Attempt     *attempt.Attempt
	Token, Code string
}

// TriageMail returns those of the claimed mail jobs that should be sent. It
// issues the attempts of the rest anew, or gives their mail up.
func (s *Service) TriageMail(ctx context.Context, jobs []*store.Job) (due []*DueMail, err error) {
	ids := make([]uuid.UUID, len(jobs))
	for i, job := range jobs {
		ids[i] = job.SubjectID
	}
	attempts, err := s.attemptsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	var stale []*DueMail
	for _, job := range jobs {
		mail := &DueMail{Job: job, Attempt: attempts[job.SubjectID]}
		if mail.Attempt == nil || mail.Attempt.NextStep(job.InDoubt, s.store.Now()) != attempt.Send {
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

func (s *Service) openMail(mail *DueMail) *outbox.Failure {
	if s.settings.Blocked.Blocks(mail.Attempt.Address) { // since it was asked for
		return &outbox.Failure{Verdict: outbox.Refused, Reason: ErrBlocked.Error()}
	}
	var err error
	if mail.Token, mail.Code, err = s.openPayload(mail.Job); err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: err.Error()}
	}
	return nil
}

func (s *Service) attemptsByID(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]*attempt.Attempt, error) {
	found, err := s.store.Attempts(ctx, ids, nil)
	byID := make(map[uuid.UUID]*attempt.Attempt, len(found))
	for _, a := range found {
		byID[a.ID] = a
	}
	return byID, err
}

// retire ends mail jobs whose links are dead or nearly so.
func (s *Service) retire(ctx context.Context, stale []*DueMail) error {
	var scope store.Scope
	for _, mail := range stale {
		if scope.Jobs = append(scope.Jobs, mail.Job.ID); mail.Attempt != nil {
			scope.Add(new(s.ownerScope(mail.Attempt)))
		}
	}
	var retired []attempt.Attempt
	err := s.commits.run(ctx, scope, func(st *state) {
		retired = nil
		for _, mail := range stale {
			job := st.leased(mail.Job)
			if job == nil {
				continue
			}
			a := st.Attempts[job.SubjectID]
			if a != nil && a.NextStep(job.InDoubt, st.Now) == attempt.Send { // by the clock that counts
				st.release(job, outbox.Outcome{Untried: true})
				continue
			}
			if a == nil {
				st.finish(job.ID)
				continue
			}
			s.reissueOrGiveUp(st, a, job)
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
func (s *Service) reissueOrGiveUp(st *state, a *attempt.Attempt, job *store.Job) {
	problem, subscriber := withLastProblem("its link ended before it could be sent", job), st.Subscribers[a.Address.Key]
	switch {
	case a.NextStep(job.InDoubt, st.Now) == attempt.Reissue && subscriber.MayReissue(a):
		st.finish(job.ID)
		st.openSignup(s.newDraft(), a.Request, a.Lifetime())
		problem = withLastProblem(waitedAndReissued, job)
	case a.IsWanted() && (a.Flow == attempt.Verification || len(subscriber.StillOpen(a)) > 0):
		if job.InDoubt {
			problem = withLastProblem("its link ended, and it is not known whether it was sent", job)
		}
		outbox.Release(job, outbox.Outcome{Failure: &outbox.Failure{Verdict: outbox.Broken, Reason: problem}}, st.Now)
	default:
		st.finish(job.ID)
	}
	a.MarkGivenUp(problem, job.InDoubt, st.Now)
}

func withLastProblem(outcome string, job *store.Job) string {
	if job.Problem == "" {
		return outcome
	}
	return outcome + "; the last try met: " + job.Problem
}

// SettleMail stores how a mail that was sent on its own fared.
func (s *Service) SettleMail(ctx context.Context, mail *DueMail, outcome outbox.Outcome) error {
	scope := attemptScope(mail.Attempt)
	// A success is a fact whoever holds the lease by now, so the job need not be looked at.
	if !outcome.Succeeded() {
		scope.Jobs = []uuid.UUID{mail.Job.ID}
	}
	return s.settle(ctx, scope, outcome, func(st *state) {
		if outcome.Succeeded() {
			if st.markSent(mail.Job.ID, mail.Attempt.ID, ""); st.Attempts[mail.Attempt.ID] == nil {
				st.Erase.Mails = append(st.Erase.Mails, mail.Attempt.Mail.MessageID) // it may have been captured just after an erasure
			}
		} else if job := st.leased(mail.Job); job != nil {
			st.release(job, outcome)
		}
	})
}

// settle runs a command that stores an outcome for the scope's attempts, and logs it.
func (s *Service) settle(ctx context.Context, scope store.Scope, outcome outbox.Outcome, apply func(*state)) error {
	var settled []attempt.Attempt
	err := s.commits.run(ctx, scope, func(st *state) {
		apply(st)
		settled = nil
		for _, id := range scope.Attempts {
			if a := st.Attempts[id]; a != nil {
				settled = append(settled, *a)
			}
		}
	})
	if err == nil && !outcome.Untried {
		s.logDeliveries(ctx, settled)
	}
	return err
}

func (st *state) markSent(jobID, attemptID uuid.UUID, providerID string) {
	st.finish(jobID)
	if a := st.Attempts[attemptID]; a != nil {
		a.MarkSent(providerID, st.Now)
	}
}

// release hands back a mail job that did not succeed, and tells its attempt why.
func (st *state) release(job *store.Job, outcome outbox.Outcome) {
	outbox.Release(job, outcome, st.Now)
	a := st.Attempts[job.SubjectID]
	if a == nil || outcome.Untried {
		return
	}
	// The operator need not see a mail that nobody waits for, or one to an address that they have blocked.
	if blocked := outcome.Unasked && outcome.Is(outbox.Refused); blocked || job.IsDead() && !a.IsWanted() {
		st.finish(job.ID)
	}
	switch outcome.Failure.Verdict {
	case outbox.Refused:
		a.MarkRefused(job.Problem, job.InDoubt, st.Now)
	case outbox.Broken:
		a.MarkGivenUp(job.Problem, job.InDoubt, st.Now)
	default:
		a.MarkWaiting(job.Problem, outcome.Is(outbox.Paused), job.InDoubt, st.Now)
	}
}

func (s *Service) logDeliveries(ctx context.Context, attempts []attempt.Attempt) {
	for i := range attempts {
		if a := &attempts[i]; a.Mail.Delivery == attempt.Sent || a.Mail.Reported {
			s.log.LogAttrs(ctx, slog.LevelInfo, "mail sent", s.about(a))
		} else {
			s.log.WarnContext(ctx, "mail not sent", s.about(a), "delivery", string(a.Mail.Delivery), "problem", a.Mail.Problem)
		}
	}
}
