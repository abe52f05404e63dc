package listmonk

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

// erasure is the payload of the job that deletes an erased person at listmonk.
type erasure struct {
	AddressKey string `json:"address_key"`
	// Repeat says that a write which got no answer may create the subscriber again, so they are deleted twice.
	Repeat bool `json:"repeat"`
}

// erasureJobID is derived from the fingerprint, so that the job can be found if the reader comes back.
func erasureJobID(fingerprint string) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, []byte("listmonk erasure "+fingerprint))
}

// ErasureScope implements sync.Provider.
func (m *Members) ErasureScope(fingerprint string) txn.Scope {
	return txn.Jobs(erasureJobID(fingerprint))
}

// Erase implements sync.Provider.
func (m *Members) Erase(tx *txn.Tx, person sync.Erased) {
	tx.DeleteJob(syncJobID(person.Fingerprint))
	if len(m.Targets()) == 0 {
		return
	}
	id, wanted := erasureJobID(person.Fingerprint), erasure{AddressKey: person.Address.Key}
	if person.Subscriber != nil {
		wanted.Repeat = tx.Now.Before(open(tx, person.Subscriber).State.MayLandUntil)
	}
	if tx.Job(id) != nil { // The earlier erasure may be waiting for its repeat.
		wanted.Repeat = true
		tx.DeleteJob(id)
	}
	m.queueErasure(tx, id, wanted)
}

func (m *Members) queueErasure(tx *txn.Tx, id uuid.UUID, wanted erasure) {
	job := store.NewJob(id, store.ListmonkEraseJob, tx.Now)
	job.SubjectID = id
	job.Payload, _ = m.Keys.SealJSON(txn.PayloadPurpose(id), wanted) // A text and a flag cannot fail.
	tx.QueueJob(job)
}

// isBeingErased ignores a job that is dead, which only a damaged payload causes.
func (m *Members) isBeingErased(ctx context.Context, of address.Address) (bool, error) {
	job, err := m.Store.Job(ctx, erasureJobID(m.Keys.Fingerprint(of.Key)))
	return job != nil && !job.IsDead(), store.UnlessNotFound(err)
}

// eraseTask is retried for ever, like an opt-out.
func (s *Syncer) eraseTask(claimed *store.Job) outbox.Task {
	var wanted erasure
	began, repeatAt := s.members.Commits.Now(), claimed.CreatedAt.Add(member.LandingTime)
	run := func(ctx context.Context) outbox.Outcome {
		if s.members.Keys.OpenJSON(txn.PayloadPurpose(claimed.ID), claimed.Payload, &wanted) != nil {
			return outbox.Outcome{DecidedLocally: true, Failure: &outbox.Failure{
				Verdict: outbox.Broken, Reason: "the job is damaged; erase the address again",
			}}
		}
		failure := s.delete(ctx, address.FromKey(wanted.AddressKey))
		if failure != nil {
			s.log.Warn("deleting an erased subscriber at listmonk failed", "event_id", claimed.ID, "problem", failure.Reason)
			sync.KeepTrying(failure)
		}
		return outbox.Outcome{Failure: failure}
	}
	settle := func(ctx context.Context, outcome outbox.Outcome) error {
		sync.CountFailure(s.members.Observe, outcome)
		return s.members.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
			switch job := tx.LeasedJob(claimed); {
			case job == nil:
			case !outcome.Succeeded():
				outbox.Release(job, outcome, tx.Now)
			case wanted.Repeat && began.Before(repeatAt):
				sync.RunAgainAt(job, repeatAt)
			default:
				tx.DeleteJob(job.ID)
			}
		})
	}
	return outbox.Task{Jobs: []uuid.UUID{claimed.ID}, Run: run, Settle: settle}
}

// keepOptOuts is for a reader who came back before their old subscriber was deleted. That one still
// got campaigns, so they may have unsubscribed there, and the deletion would remove the only record of it.
func (s *Syncer) keepOptOuts(ctx context.Context, of address.Address, old member.Snapshot) error {
	return s.members.Commits.Do(ctx, txn.Consent(of), func(tx *txn.Tx) {
		if returned := tx.Subscriber(of.Key); returned != nil {
			reader := open(tx, returned)
			s.members.Targets().TakeInBeforeDeletion(reader, old, tx.Now)
			save(tx, reader)
		}
	})
}

func (s *Syncer) delete(ctx context.Context, of address.Address) *outbox.Failure {
	found, failure := s.find(ctx, of)
	if failure == nil && len(found[of.Key]) == 0 { // An API user who may not see everybody finds nobody either.
		_, failure = s.catalog.read(ctx)
	}
	// An unsubscribe between the read and the deletion is lost, so no needless transaction may come between them.
	if failure == nil && found[of.Key].HasUnsubscribes() {
		failure = sync.OwnFailure(s.keepOptOuts(ctx, of, found[of.Key]))
	}
	for _, remote := range found[of.Key] {
		if failure == nil {
			failure = s.client.Delete(ctx, remote.ID)
		}
	}
	return failure
}
