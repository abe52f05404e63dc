package service

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// EraseContactJob deletes an erased person's contacts at Resend. Its payload is a contactErasure, sealed.
const EraseContactJob store.JobKind = "erase-contact"

// erasurePause is how long a returning reader's sync waits before it looks again.
const erasurePause = 2 * time.Second

type contactErasure struct {
	Refs []string `json:"refs"`
	// Until is how long a write in doubt could still make the contact anew.
	Until time.Time `json:"until"`
}

// contactErasureID can be found again from the address.
func contactErasureID(fingerprint string) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, []byte(fingerprint))
}

// contactsOf names all that may be the person's contact. The subscriber may be nil.
func contactsOf(of address.Address, subscriber *consent.Subscriber) contactErasure {
	wanted := contactErasure{Refs: []string{of.Wire(), of.Key}}
	if subscriber != nil {
		wanted.Refs = append(append(wanted.Refs, subscriber.Address.Wire()), contact.Refs(subscriber)...)
		wanted.Until = subscriber.Contact.DoubtUntil
	}
	return wanted
}

// queueContactErasure adds to the job that may be waiting already, which must be in the scope.
func (s *Service) queueContactErasure(st *state, fingerprint string, wanted contactErasure) {
	if len(s.settings.Targets) == 0 {
		return
	}
	id := contactErasureID(fingerprint)
	if waiting := st.Jobs[id]; waiting != nil {
		before, err := s.openContactErasure(waiting)
		if err != nil { // it may name contacts that this one does not
			st.failure = err
			return
		}
		if wanted.Refs = slices.Concat(wanted.Refs, before.Refs); before.Until.After(wanted.Until) {
			wanted.Until = before.Until
		}
		st.finish(id)
	}
	wanted.Refs = slices.Compact(slices.Sorted(slices.Values(wanted.Refs)))
	payload, _ := s.keys.SealJSON(payloadPurpose(id), wanted) // texts and a time cannot fail
	st.queue(&store.Job{
		ID: id, Kind: EraseContactJob, SubjectID: id, Payload: payload,
		CreatedAt: st.Now, State: store.Ready, RunAt: st.Now,
	})
}

// EraseLeftover is for a contact that reconciliation lists and the ledger does
// not know. If its person has been erased since it was made, it was missed under
// an unlikely spelling. Unless it is a dry run, the job that is returned deletes it.
func (s *Service) EraseLeftover(ctx context.Context, of address.Address, contactID string, madeAt time.Time, dryRun bool) (job uuid.UUID, err error) {
	fingerprint := s.keys.Fingerprint(of.Key)
	erasures, err := s.store.Erasures(ctx, fingerprint, uuid.Nil)
	if err != nil || madeAt.IsZero() || !slices.ContainsFunc(erasures, func(e *store.Erasure) bool { return e.ErasedAt.After(madeAt) }) {
		return uuid.Nil, err
	}
	if job = contactErasureID(fingerprint); dryRun {
		return job, nil
	}
	return job, s.commits.run(ctx, store.Scope{Locks: []string{mailboxLock(of)}, Jobs: []uuid.UUID{job}}, func(st *state) {
		s.queueContactErasure(st, fingerprint, contactErasure{Refs: []string{contactID}})
	})
}

func (s *Service) openContactErasure(job *store.Job) (wanted contactErasure, err error) {
	if s.keys.OpenJSON(payloadPurpose(job.ID), job.Payload, &wanted) != nil {
		err = &store.DamagedError{Entry: jobEntryPrefix + job.ID.String()}
	}
	return wanted, err
}

// ContactsToErase opens a claimed job. settle stores how the deletions fared.
func (s *Service) ContactsToErase(claimed *store.Job) (refs []string, settle func(context.Context, outbox.Outcome) error, err error) {
	wanted, err := s.openContactErasure(claimed)
	began := s.Now()
	// Every write came before the erasure, so a later time is from a clock that was fast.
	if latest := contact.LandedBy(claimed.CreatedAt); consent.IsFuture(wanted.Until, latest) {
		wanted.Until = latest
	}
	return wanted.Refs, func(ctx context.Context, outcome outbox.Outcome) error {
		s.observeSync(outcome)
		return s.commits.run(ctx, store.Scope{Jobs: []uuid.UUID{claimed.ID}}, func(st *state) {
			switch job := st.leased(claimed); {
			case job == nil:
			case !outcome.Succeeded():
				outbox.Release(job, outcome, st.Now)
			case began.Before(wanted.Until):
				job.Lease, job.RunAt = uuid.Nil, wanted.Until
			default:
				st.finish(job.ID)
			}
		})
	}, err
}

// afterErasure holds back a reader who has come back until their old contact has been deleted.
func (s *Service) afterErasure(ctx context.Context, subscriber *consent.Subscriber, next contact.Step) (contact.Step, error) {
	if next.Action != contact.Read {
		return next, nil
	}
	_, err := s.store.Job(ctx, contactErasureID(s.keys.Fingerprint(subscriber.Address.Key)))
	if err == nil {
		next = contact.Step{Action: contact.Wait, Until: s.Now().Add(erasurePause)}
	}
	return next, unlessNotFound(err)
}
