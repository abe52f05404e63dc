package service

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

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

func (s *Service) queueContactErasure(st *state, e *erasure, subscriber *consent.Subscriber) {
	refs := s.contactRefs(e, subscriber)
	if len(refs) == 0 {
		return
	}
	id := contactErasureID(e.fingerprint)
	var wanted contactErasure
	if waiting := st.Jobs[id]; waiting != nil {
		wanted, _ = s.openContactErasure(waiting) // if it cannot be opened, this one takes its place
		st.finish(id)
	}
	wanted.Refs = append(wanted.Refs, refs...)
	if subscriber != nil && subscriber.Contact.DoubtUntil.After(wanted.Until) {
		wanted.Until = subscriber.Contact.DoubtUntil
	}
	slices.Sort(wanted.Refs)
	wanted.Refs = slices.Compact(wanted.Refs)
	plain, _ := json.Marshal(wanted) // texts and a time cannot fail
	st.queue(&store.Job{
		ID: id, Kind: EraseContactJob, SubjectID: id, Payload: s.keys.Seal(payloadPurpose(id), plain),
		CreatedAt: st.Now, State: store.Ready, RunAt: st.Now,
	})
}

// contactRefs names the contacts to delete. A command may lack the server's key
// for Resend, so contacts that are known go even where nothing seems synced;
// but then by ID alone, as the job may wait for ever.
func (s *Service) contactRefs(e *erasure, subscriber *consent.Subscriber) (refs []string) {
	synced := len(s.settings.Targets) > 0
	if synced {
		refs = append(refs, e.of.Wire(), e.of.Key)
	}
	if subscriber != nil && synced {
		refs = append(refs, subscriber.Address.Wire())
	}
	if subscriber != nil && (synced || subscriber.Contact.ID != "") {
		refs = append(refs, contact.Refs(subscriber)...)
	}
	return refs
}

func (s *Service) openContactErasure(job *store.Job) (wanted contactErasure, err error) {
	plain, err := s.keys.Open(payloadPurpose(job.ID), job.Payload)
	if err == nil {
		err = json.Unmarshal(plain, &wanted)
	}
	return wanted, err
}

// ContactsToErase opens a claimed job. settle stores how the deletions fared.
func (s *Service) ContactsToErase(claimed *store.Job) (refs []string, settle func(context.Context, outbox.Outcome) error, err error) {
	wanted, err := s.openContactErasure(claimed)
	began := s.Now()
	return wanted.Refs, func(ctx context.Context, outcome outbox.Outcome) error {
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
