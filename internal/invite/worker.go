package invite

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// largestBacklog keeps the outbox busy between two steps. Invitations are issued no
	// faster than they are sent, so each link has its whole week, and a stop has little to undo.
	largestBacklog = 1000
	// listLag is how long a server may go on with an older version of a list than the one that started a run.
	listLag = time.Minute
)

// Work is a maintenance task. It takes each run one step further.
func (s *Invitations) Work(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	var recent []*Run
	err = s.Commits.LoadRecentEntry(ctx, runsEntry, &recent)
	hasWork := func(run *Run) bool { return run.State == Running || run.Withdrawing }
	if err != nil || !slices.ContainsFunc(recent, hasWork) {
		return false, err
	}
	all, err := s.Runs(ctx)
	for _, run := range all {
		moved, runErr := s.step(ctx, run)
		more, err = more || moved, errors.Join(err, runErr)
	}
	return more, err
}

func (s *Invitations) step(ctx context.Context, run *Run) (moved bool, err error) {
	list := s.Lists.Get(run.List)
	isOtherList := list == nil || list.PolicyVersion != run.PolicyVersion
	switch {
	case run.Withdrawing:
		return false, s.withdraw(ctx, run)
	case run.State != Running, isOtherList && s.Commits.Now().Sub(run.StartedAt) < listLag:
		return false, nil
	case isOtherList || list.Archived:
		return false, s.stop(ctx, run, ByListChange)
	case run.Kind != RemoveUnanswered:
		return s.inviteMore(ctx, run, list)
	case run.AtEnd:
		return false, s.finish(ctx, run)
	default:
		return true, s.advance(ctx, run, maintenance.BatchSize, removeUnanswered)
	}
}

func removeUnanswered(tx *txn.Tx, run *Run, reader *consent.Subscriber) {
	tx.OptOut(reader, run.List, consent.SourceUnanswered)
}

// inviteMore queues the next batch, if the run is healthy and the outbox has room.
func (s *Invitations) inviteMore(ctx context.Context, run *Run, list *lists.List) (moved bool, err error) {
	now := s.Commits.Now()
	waiting, err := s.Store.WaitingInvitations(ctx, run.ID, now)
	if err != nil {
		return false, err
	}
	if run.AtEnd && len(waiting) == 0 {
		return false, s.finish(ctx, run)
	}
	sent := run.Done - len(waiting)
	problems, err := s.Store.InvitationProblems(ctx, run.ID, sent-recentMails)
	if err != nil {
		return false, err
	}
	if reason := reasonToStop(problems, sent); reason != "" {
		return false, s.stop(ctx, run, reason)
	}
	// Mail that its recipient's server has put off for longer does not count, or a few full mailboxes would stall the run.
	backlog, err := s.Store.InvitationBacklog(ctx, now.Add(2*outbox.LeaseTime))
	room := min(run.room(now), maintenance.BatchSize)
	if err != nil || run.AtEnd || room <= 0 || backlog+room > largestBacklog {
		return false, err
	}
	room, err = s.withinQuota(ctx, run, room, backlog)
	if err != nil || room <= 0 {
		return false, err
	}
	return true, s.advance(ctx, run, room, func(tx *txn.Tx, run *Run, reader *consent.Subscriber) {
		a := s.Attempts.Invite(tx, reader, list, run.KeyName)
		invitation := s.invitationOf(a)
		invitation.SubscriberID, invitation.Audience, invitation.InvitedAt = reader.ID, run.Kind.audience(), tx.Now
		invitation.RunID, invitation.Position = run.ID, run.Done
		tx.Invitations().Added = append(tx.Invitations().Added, invitation)
	})
}

// advance reaches up to so many more readers.
func (s *Invitations) advance(ctx context.Context, run *Run, most int, reach reachFunc) error {
	b, err := s.readBatch(ctx, run, store.Page{After: run.After, Limit: maintenance.BatchSize})
	if err != nil {
		return err
	}
	if len(b.due) > most {
		b.due, b.lastID, b.isLast = b.due[:most], b.due[most-1].ID, false
	}
	return s.commitBatch(ctx, run, b, reach)
}

func (s *Invitations) stop(ctx context.Context, run *Run, reason Reason) error {
	_, err := s.stopWhere(ctx, reason, func(stored *Run) bool { return stored.ID == run.ID })
	return err
}

func (s *Invitations) finish(ctx context.Context, read *Run) error {
	return s.changeRuns(ctx, func(all *runs, now time.Time) {
		if run := all.unchanged(read); run != nil {
			run.State, run.EndedAt = Finished, now
		}
	})
}

// withdraw takes a stopped run's mail out of the outbox. Mail that is leased is left for the next step.
func (s *Invitations) withdraw(ctx context.Context, read *Run) error {
	waiting, err := s.Store.WaitingInvitations(ctx, read.ID, s.Commits.Now())
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return s.changeRuns(ctx, func(all *runs, _ time.Time) {
			if run := all.unchanged(read); run != nil {
				run.Withdrawing = false
			}
		})
	}
	for some := range slices.Chunk(waiting, maintenance.BatchSize) {
		jobs, err := s.jobsOf(ctx, some)
		if err != nil {
			return err
		}
		_, err = s.Attempts.ChangeJobs(ctx, jobs, func(tx *txn.Tx, job *store.Job) bool {
			isIdle := job.State == store.Ready && job.Lease == uuid.Nil
			return isIdle && optin.Discard(tx, job, "its invitations were stopped")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// jobsOf returns as much of the invitations' jobs as it takes to load them.
func (s *Invitations) jobsOf(ctx context.Context, invitations []*consent.Invitation) (jobs []*store.Job, err error) {
	ids := make([]uuid.UUID, len(invitations))
	for i, invitation := range invitations {
		ids[i] = invitation.AttemptID
	}
	attempts, err := s.Attempts.ByIDs(ctx, ids)
	for _, a := range attempts {
		jobs = append(jobs, &store.Job{ID: a.Mail.EventID, Kind: store.InvitationJob, SubjectID: a.ID})
	}
	return jobs, err
}
