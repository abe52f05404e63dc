package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// erasurePause is how long a job waits before it looks again at an erasure or a file that holds it up.
const erasurePause = 2 * time.Second

// contactErasure is the payload of the job that deletes an erased person's contacts.
type contactErasure struct {
	Refs []string `json:"refs"`
	// Until is how long an unanswered write could still create the contact again.
	Until time.Time `json:"until"`
}

// erasureJobID is derived from the fingerprint, so that the job can be found if the reader comes back.
func erasureJobID(fingerprint string) uuid.UUID { return uuid.NewSHA1(uuid.Nil, []byte(fingerprint)) }

// ErasureScope implements sync.Provider.
func (c *Contacts) ErasureScope(fingerprint string) txn.Scope {
	return txn.Jobs(erasureJobID(fingerprint))
}

// Erase implements sync.Provider.
func (c *Contacts) Erase(tx *txn.Tx, person sync.Erased) {
	tx.DeleteJob(unsuppressJobID(person.Fingerprint))
	if len(c.Targets()) == 0 {
		return
	}
	wanted := contactErasure{Refs: []string{person.Address.Wire(), person.Address.Key}}
	if person.Subscriber != nil {
		s := open(tx, person.Subscriber)
		wanted.Refs = slices.Concat(wanted.Refs, []string{s.Address.Wire()}, s.Refs())
		wanted.Until = s.Contact.MayLandUntil
	}
	c.queueErasure(tx, erasureJobID(person.Fingerprint), wanted)
}

// queueErasure adds to the job if one is waiting already.
func (c *Contacts) queueErasure(tx *txn.Tx, id uuid.UUID, wanted contactErasure) {
	if waiting := tx.Job(id); waiting != nil {
		before, err := c.openErasure(waiting)
		if err != nil { // It may name contacts that this one does not.
			tx.Fail(err)
			return
		}
		wanted.Refs = slices.Concat(wanted.Refs, before.Refs)
		if before.Until.After(wanted.Until) {
			wanted.Until = before.Until
		}
		tx.DeleteJob(id)
	}
	wanted.Refs = slices.Compact(slices.Sorted(slices.Values(wanted.Refs)))
	job := store.NewJob(id, store.EraseContactJob, tx.Now)
	job.SubjectID = id
	job.Payload, _ = c.Keys.SealJSON(txn.PayloadPurpose(id), wanted) // Texts and a time cannot fail.
	tx.QueueJob(job)
}

func (c *Contacts) openErasure(job *store.Job) (wanted contactErasure, err error) {
	if c.Keys.OpenJSON(txn.PayloadPurpose(job.ID), job.Payload, &wanted) != nil {
		err = &store.DamagedError{Entry: store.JobEntryPrefix + job.ID.String()}
	}
	return wanted, err
}

// IsDamaged reports whether a job is an erasure that cannot be read. It may be nil.
// Such a job stops the address's next erasure and cannot be discarded, so the operator must be able to reset it.
func (c *Contacts) IsDamaged(job *store.Job) bool {
	if job == nil || job.Kind != store.EraseContactJob {
		return false
	}
	_, err := c.openErasure(job)
	return err != nil
}

// erasureRun is one run of an erasure's job. Like an opt-out, it is retried for ever.
type erasureRun struct {
	*Syncer
	job *store.Job
	// repeatAt is set if an unanswered write may still create a contact after this run has deleted it.
	repeatAt time.Time
	// filePhase is set while an import's file may do the same. It changes when the file ends.
	filePhase uuid.UUID
}

func (s *Syncer) eraseTask(job *store.Job) outbox.Task {
	r := &erasureRun{Syncer: s, job: job}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: r.settle, Run: func(ctx context.Context) outbox.Outcome {
		failure := r.deleteContacts(ctx)
		if failure != nil {
			s.log.Warn("deleting an erased contact at Resend failed", "event_id", job.ID, "problem", failure.Reason)
			sync.KeepTrying(failure)
		}
		return outbox.Outcome{Failure: failure}
	}}
}

func (r *erasureRun) deleteContacts(ctx context.Context) *outbox.Failure {
	wanted, err := r.contacts.openErasure(r.job)
	if err != nil {
		return sync.OwnFailure(err)
	}
	now := r.contacts.Commits.Now()
	// Every write came before the erasure, so a later time is from a clock that was fast.
	if latest := contact.LandedBy(r.job.CreatedAt); consent.IsFuture(wanted.Until, latest) {
		wanted.Until = latest
	}
	if now.Before(wanted.Until) {
		r.repeatAt = wanted.Until
	}

	// A file from before the erasure can create the contacts again.
	// So they are deleted at once, again when the file has ended, and again when it is settled.
	var round bulkRound
	if err := r.contacts.Commits.LoadEntry(ctx, bulkEntry, &round); err != nil {
		return sync.OwnFailure(err)
	}
	round.correctTimes(now)
	if file := round.File; file.exists() && !r.job.CreatedAt.Before(file.MadeAt) {
		r.filePhase = uuid.NewSHA1(bulkJobID, []byte(file.MadeAt.String()+file.EndedAt.String()))
		if r.job.BatchID == r.filePhase {
			return nil
		}
	}

	for _, ref := range wanted.Refs {
		turn, err := r.client.Turn(ctx, resend.ForOptOut)
		if err != nil {
			return sync.OwnFailure(err)
		}
		if failure := turn.DeleteContact(ctx, ref); failure != nil {
			return failure
		}
	}
	return nil
}

func (r *erasureRun) settle(ctx context.Context, outcome outbox.Outcome) error {
	sync.CountFailure(r.contacts.Observe, outcome)
	return r.contacts.Commits.Do(ctx, txn.Jobs(r.job.ID), func(tx *txn.Tx) {
		switch job := tx.LeasedJob(r.job); {
		case job == nil:
		case !outcome.Succeeded():
			outbox.Release(job, outcome, tx.Now)
		case r.filePhase != uuid.Nil:
			sync.RunAgainAt(job, tx.Now.Add(erasurePause))
			job.BatchID = r.filePhase
		case !r.repeatAt.IsZero():
			job.Lease, job.RunAt = uuid.Nil, r.repeatAt
		default:
			tx.DeleteJob(job.ID)
		}
	})
}
