package resend

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// unsuppressJobID is derived from the fingerprint, so that an erasure can delete the job.
func unsuppressJobID(fingerprint string) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, []byte(string(store.UnsuppressJob)+fingerprint))
}

// QueueUnsuppress sees to it that an address whose suppression the operator has lifted leaves Resend's list too.
func (c *Contacts) QueueUnsuppress(tx *txn.Tx, of address.Address) {
	job := store.NewJob(unsuppressJobID(c.Keys.Fingerprint(of.Key)), store.UnsuppressJob, tx.Now)
	job.SubjectID = job.ID
	job.Payload, _ = c.Keys.SealJSON(txn.PayloadPurpose(job.ID), of.Wire()) // A text cannot fail.
	tx.DeleteJob(job.ID)                                                    // An earlier lift's job has an earlier time.
	tx.QueueJob(job)
}

// Unsuppress runs the jobs of QueueUnsuppress until ctx ends. It needs no synced list.
func (s *Syncer) Unsuppress(ctx context.Context) {
	s.worker(sync.Source(store.UnsuppressJob, s.unsuppressTask)).Run(ctx)
}

func (s *Syncer) unsuppressTask(claimed *store.Job) outbox.Task {
	run := func(ctx context.Context) outbox.Outcome {
		failure := s.removeSuppression(ctx, claimed)
		if failure == nil {
			return outbox.Outcome{}
		}
		if failure.IsFinal() || failure.Verdict == outbox.Paused && s.keyOnlySends(ctx) {
			// No retry can help. If Resend still lists the address, its next mail suppresses it here again.
			s.log.Warn("a lifted suppression must be removed in Resend's dashboard too", "problem", failure.Reason)
			return outbox.Outcome{}
		}
		s.log.Warn("removing a suppression at Resend failed", "event_id", claimed.ID, "problem", failure.Reason)
		return outbox.Outcome{Failure: failure}
	}
	settle := func(ctx context.Context, outcome outbox.Outcome) error {
		sync.CountFailure(s.contacts.Observe, outcome)
		return s.contacts.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
			switch job := tx.LeasedJob(claimed); {
			case job == nil:
			case outcome.Succeeded():
				tx.DeleteJob(job.ID)
			default:
				outbox.Release(job, outcome, tx.Now)
			}
		})
	}
	return outbox.Task{Jobs: []uuid.UUID{claimed.ID}, Run: run, Settle: settle}
}

// removeSuppression leaves alone whatever has come since the lift, here or at Resend.
func (s *Syncer) removeSuppression(ctx context.Context, job *store.Job) *outbox.Failure {
	c := s.contacts
	var email string
	_ = c.Keys.OpenJSON(txn.PayloadPurpose(job.ID), job.Payload, &email) // It then stays empty, which is no address.
	of, err := address.Parse(email)
	if err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: "the job's stored address is damaged"}
	}
	return once(ctx, s.client, resend.ForOptIn, func(turn *resend.Turn) *outbox.Failure {
		entry, failure := turn.Suppression(ctx, strings.ToLower(email))
		if entry == nil || entry.CreatedAt.After(job.CreatedAt) {
			return failure
		}
		scope := txn.Join(txn.Subscriber(of), txn.Suppressions(c.Keys.Fingerprint(of.Key)), txn.Once(ownRemoval(entry.ID)))
		again, err := txn.Run(ctx, c.Commits, scope, func(tx *txn.Tx) (bool, error) {
			if c.Subscribers.IsSuppressed(tx, of) {
				return true, nil
			}
			tx.MarkSeen(ownRemoval(entry.ID), tx.Now.Add(txn.WebhookMemory))
			return false, nil
		})
		if err != nil || again {
			return sync.OwnFailure(err)
		}
		return turn.RemoveSuppression(ctx, entry.ID)
	})
}

// ownRemoval names the record that Assent itself has removed an entry from Resend's list.
func ownRemoval(entryID string) string { return "removed suppression " + entryID }

// handleRemoval ignores Resend's report of Assent's own removal. That is dated later than the lift
// that caused it, and so would also lift a bounce that came between the two.
func (c *Contacts) handleRemoval(ctx context.Context, event *resend.Event, of address.Address) error {
	record := ownRemoval(event.SuppressionID)
	isOwn, err := txn.Run(ctx, c.Commits, txn.Once(record).DryRun(), func(tx *txn.Tx) (bool, error) {
		return tx.WasSeen(record), nil
	})
	if err != nil || isOwn {
		return err
	}
	return c.Subscribers.HandleSuppressionRemoval(ctx, event.ID, suppressionRemoval(of, event.At))
}

// keyOnlySends is false if Resend cannot be asked, so that the job is kept.
func (s *Syncer) keyOnlySends(ctx context.Context) (onlySends bool) {
	_ = once(ctx, s.client, resend.ForOptIn, func(turn *resend.Turn) (failure *outbox.Failure) {
		onlySends, failure = turn.KeyOnlySends(ctx)
		return failure
	})
	return onlySends
}
