package sync

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// erasurePause is how long a returning reader's sync waits before it looks again.
const erasurePause = 2 * time.Second

type contactErasure struct {
	Refs []string `json:"refs"`
	// Until is how long a write in doubt could still make the contact anew.
	Until time.Time `json:"until"`
}

// ContactErasureID can be found again from the address.
func ContactErasureID(fingerprint string) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, []byte(fingerprint))
}

// ContactsOf names all that may be the person's contact. The subscriber may be nil.
func ContactsOf(tx *txn.Tx, of address.Address, subscriber *consent.Subscriber) contactErasure {
	wanted := contactErasure{Refs: []string{of.Wire(), of.Key}}
	if subscriber != nil {
		s := open(tx, subscriber)
		wanted.Refs = append(append(wanted.Refs, s.Address.Wire()), s.Refs()...)
		wanted.Until = s.Contact.MayLandUntil
	}
	return wanted
}

// QueueContactErasure adds to the job that may be waiting already, which must be in the scope.
func (s *Contacts) QueueContactErasure(tx *txn.Tx, fingerprint string, wanted contactErasure) {
	if len(s.Targets) == 0 {
		return
	}
	id := ContactErasureID(fingerprint)
	if waiting := tx.Job(id); waiting != nil {
		before, err := s.OpenContactErasure(waiting)
		if err != nil { // it may name contacts that this one does not
			tx.Fail(err)
			return
		}
		if wanted.Refs = slices.Concat(wanted.Refs, before.Refs); before.Until.After(wanted.Until) {
			wanted.Until = before.Until
		}
		tx.DeleteJob(id)
	}
	wanted.Refs = slices.Compact(slices.Sorted(slices.Values(wanted.Refs)))
	payload, _ := s.Keys.SealJSON(txn.PayloadPurpose(id), wanted) // texts and a time cannot fail
	tx.QueueJob(&store.Job{
		ID: id, Kind: store.EraseContactJob, SubjectID: id, Payload: payload,
		CreatedAt: tx.Now, State: store.Ready, RunAt: tx.Now,
	})
}

// EraseLeftover is for a contact that reconciliation lists and the ledger does
// not know. If its person has been erased since it was made, it was missed under
// an unlikely spelling. Unless it is a dry run, the job that is returned deletes it.
func (s *Contacts) EraseLeftover(ctx context.Context, of address.Address, contactID string, madeAt time.Time, dryRun bool) (job uuid.UUID, err error) {
	fingerprint := s.Keys.Fingerprint(of.Key)
	erasures, err := s.Store.Erasures(ctx, fingerprint, uuid.Nil)
	if err != nil || madeAt.IsZero() || !slices.ContainsFunc(erasures, func(e *store.Erasure) bool { return e.ErasedAt.After(madeAt) }) {
		return uuid.Nil, err
	}
	if job = ContactErasureID(fingerprint); dryRun {
		return job, nil
	}
	return job, s.Commits.Do(ctx, txn.Join(txn.Subscriber(of).LocksOnly(), txn.Jobs(job)), func(tx *txn.Tx) {
		s.QueueContactErasure(tx, fingerprint, contactErasure{Refs: []string{contactID}})
	})
}

func (s *Contacts) OpenContactErasure(job *store.Job) (wanted contactErasure, err error) {
	if s.Keys.OpenJSON(txn.PayloadPurpose(job.ID), job.Payload, &wanted) != nil {
		err = &store.DamagedError{Entry: store.JobEntryPrefix + job.ID.String()}
	}
	return wanted, err
}

// ContactsToErase opens a claimed job. settle stores how the deletions fared.
func (s *Contacts) ContactsToErase(claimed *store.Job) (refs []string, settle func(context.Context, outbox.Outcome) error, err error) {
	wanted, err := s.OpenContactErasure(claimed)
	began := s.Commits.Now()
	// Every write came before the erasure, so a later time is from a clock that was fast.
	if latest := contact.LandedBy(claimed.CreatedAt); consent.IsFuture(wanted.Until, latest) {
		wanted.Until = latest
	}
	return wanted.Refs, func(ctx context.Context, outcome outbox.Outcome) error {
		s.observeSync(outcome)
		return s.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
			switch job := tx.LeasedJob(claimed); {
			case job == nil:
			case !outcome.Succeeded():
				outbox.Release(job, outcome, tx.Now)
			case began.Before(wanted.Until):
				job.Lease, job.RunAt = uuid.Nil, wanted.Until
			default:
				tx.DeleteJob(job.ID)
			}
		})
	}, err
}

// afterErasure holds back a reader who has come back until their old contact has been deleted.
func (s *Contacts) afterErasure(ctx context.Context, subscriber *consent.Subscriber, next contact.Step) (contact.Step, error) {
	if next.Action != contact.Read {
		return next, nil
	}
	_, err := s.Store.Job(ctx, ContactErasureID(s.Keys.Fingerprint(subscriber.Address.Key)))
	if err == nil {
		next = contact.Step{Action: contact.Wait, Until: s.Commits.Now().Add(erasurePause)}
	}
	return next, store.UnlessNotFound(err)
}
