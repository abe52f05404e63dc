package sync

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

var bulkJobID = uuid.NewSHA1(uuid.Nil, []byte(store.BulkJob))

const (
	bulkEntry        = "bulk sync"
	bulkMembersEntry = "bulk sync members"

	// A round lists the whole team, so it waits for an import to end, though not for ever.
	bulkLull     = 2 * time.Second
	bulkPatience = 2 * time.Minute
)

// BulkRound is where the bulk job has got to. It is stored as JSON.
type BulkRound struct {
	// The round is for the jobs up to this time and ID. Later ones may have been missed by its listing.
	Cutoff  time.Time   `json:"cutoff"`
	LastJob uuid.UUID   `json:"last_job"`
	Listing BulkListing `json:"listing"`
	// Sorted says that those who cannot go in a file have been sent on.
	Sorted bool `json:"sorted"`
	// Setbacks counts the files that did no good.
	Setbacks int `json:"setbacks"`
	// File is zero unless one is being made, or is at Resend, or has yet to be settled.
	File BulkFile `json:"file,omitzero"`
}

// CorrectTimes gives each time that a fast clock stored its cautious value: the listing
// is made again, the waits for the file start again, and any erasure may be later than the file.
func (r *BulkRound) CorrectTimes(now time.Time) {
	for stored, cautious := range map[*time.Time]time.Time{
		&r.Cutoff: now, &r.Listing.BeganAt: {}, &r.File.SentAt: now, &r.File.EndedAt: now, &r.File.MadeAt: consent.EarliestClock,
	} {
		if consent.IsFuture(*stored, now) {
			*stored = cautious
		}
	}
}

// BulkListing goes through the team's contacts, newest first, down to where the last one began.
type BulkListing struct {
	BeganAt time.Time  `json:"began_at"`
	After   string     `json:"after"`
	Top     BulkMarker `json:"top"`
	LastTop BulkMarker `json:"last_top"`
}

// BulkMarker is a place in a listing. The time serves once the contact has been deleted.
type BulkMarker struct {
	ContactID string    `json:"contact_id"`
	CreatedAt time.Time `json:"created_at"`
}

// Bulk is one run of the claimed bulk job. Each change stores Round too, and only while the job is still ours.
type Bulk struct {
	contacts *Contacts
	job      *store.Job
	// Targets may name faults that the settings alone do not show.
	Targets contact.Targets
	Round   BulkRound
}

var waitingForBulk = store.JobFilter{State: store.Batched, Kind: store.ImportedJob}

// QueueBulk starts a round if subscribers wait for one, and none is under way.
func (s *Contacts) QueueBulk(ctx context.Context) error {
	newest, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Batched, Kind: store.ImportedJob, NewestFirst: true}, store.Page{Limit: 1})
	if err != nil || len(newest) == 0 {
		return err
	}
	if _, err := s.Store.Job(ctx, bulkJobID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	oldest, err := s.Store.Jobs(ctx, waitingForBulk, store.Page{Limit: 1})
	if err != nil || len(oldest) == 0 || s.Commits.Now().Sub(newest[0].CreatedAt) < bulkLull && s.Commits.Now().Sub(oldest[0].CreatedAt) < bulkPatience {
		return err
	}
	return s.Commits.Do(ctx, bulkScope(), func(tx *txn.Tx) {
		if tx.Job(bulkJobID) == nil {
			*txn.Entry[BulkRound](tx, bulkEntry) = BulkRound{Cutoff: tx.Now.Add(-bulkLull), LastJob: newest[0].ID}
			tx.QueueJob(&store.Job{ID: bulkJobID, Kind: store.BulkJob, CreatedAt: tx.Now, State: store.Ready, RunAt: tx.Now})
		}
	})
}

func bulkScope() txn.Scope {
	scope := txn.Entries(bulkEntry)
	scope.Add(txn.Jobs(bulkJobID))
	return scope
}

// StartBulk does no I/O. Load comes next.
func (s *Contacts) StartBulk(job *store.Job) *Bulk { return &Bulk{contacts: s, job: job} }

// Load reads Round.
func (b *Bulk) Load(ctx context.Context) error {
	return b.contacts.Commits.LoadEntry(ctx, bulkEntry, &b.Round)
}

// Save stores Round, and what the job is held up by, if anything.
func (b *Bulk) Save(ctx context.Context, problem string) error {
	return b.transact(ctx, txn.Scope{}, func(tx *txn.Tx) { tx.Job(bulkJobID).Problem = problem })
}

// Settle ends the round after a success, and otherwise hands the job back.
func (b *Bulk) Settle(ctx context.Context, outcome outbox.Outcome) error {
	b.contacts.observeSync(outcome)
	return b.contacts.Commits.Do(ctx, bulkScope(), func(tx *txn.Tx) {
		if job := tx.LeasedJob(b.job); job != nil && outcome.Succeeded() {
			tx.DeleteJob(job.ID)
			tx.DeleteEntries(bulkEntry, bulkMembersEntry)
		} else if job != nil {
			outbox.Release(job, outcome, tx.Now)
		}
	})
}

// transact goes on during a shutdown, because it stores what Resend has already done.
func (b *Bulk) transact(ctx context.Context, scope txn.Scope, apply func(*txn.Tx)) error {
	scope.Add(bulkScope())
	var refusal error
	err := b.contacts.Commits.Do(context.WithoutCancel(ctx), scope.Alone(), func(tx *txn.Tx) {
		if job := tx.LeasedJob(b.job); job == nil {
			refusal = txn.ErrLeaseLost
		} else {
			job.RunAt = tx.Now.Add(outbox.LeaseTime) // a renewal passes over a job that is locked
			*txn.Entry[BulkRound](tx, bulkEntry) = b.Round
			apply(tx)
		}
	})
	return errors.Join(err, refusal)
}

// change applies something to the latest state of subscribers, a group at a time, and queues what follows from it.
func (b *Bulk) change(ctx context.Context, subscribers []*contact.Subscriber, also txn.Scope, apply func(*txn.Tx, *contact.Subscriber)) error {
	for group := range slices.Chunk(subscribers, txn.BulkSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var scope txn.Scope
		scope.Add(also)
		for _, subscriber := range group {
			scope.Add(txn.Consent(subscriber.Address))
		}
		if err := b.transact(ctx, scope, func(tx *txn.Tx) {
			for _, subscriber := range group {
				if latest := tx.Subscriber(subscriber.Address.Key); latest != nil && latest.ID == subscriber.ID {
					s := open(tx, latest)
					apply(tx, s)
					b.contacts.saveAndQueue(tx, b.Targets, s)
				}
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// Meet takes in a page of the listing: the sightings of subscribers, by their IDs.
func (b *Bulk) Meet(ctx context.Context, subscribers []*contact.Subscriber, seen map[uuid.UUID][]contact.Snapshot) error {
	isKnown := func(s *contact.Subscriber) bool {
		return !slices.ContainsFunc(seen[s.ID], func(one contact.Snapshot) bool {
			trial := s.Clone()
			return b.Targets.Compare(trial, one, b.contacts.Commits.Now()) != contact.InStep || trial.Changed()
		})
	}
	return b.change(ctx, slices.DeleteFunc(subscribers, isKnown), txn.Scope{}, func(tx *txn.Tx, s *contact.Subscriber) {
		for _, one := range seen[s.ID] {
			b.Targets.Compare(s, one, tx.Now)
		}
	})
}

// Waiting reads a page of the round's subscribers who still wait. next is zero after the last page.
func (b *Bulk) Waiting(ctx context.Context, after uuid.UUID) (waiting []*contact.Subscriber, next uuid.UUID, err error) {
	jobs, err := b.contacts.Store.Jobs(ctx, waitingForBulk, store.Page{After: after, Limit: txn.BulkSize})
	if len(jobs) == txn.BulkSize {
		next = jobs[txn.BulkSize-1].ID
	}
	var ids []uuid.UUID
	for _, job := range jobs {
		if !job.CreatedAt.After(b.Round.Cutoff) && slices.Compare(job.ID[:], b.Round.LastJob[:]) <= 0 {
			ids = append(ids, job.ID)
		}
	}
	if len(ids) > 0 {
		waiting, err = b.contacts.readByID(ctx, ids...)
	}
	return waiting, next, err
}

// Release sends subscribers on one by one. unused has the topics that nobody can have left.
func (b *Bulk) Release(ctx context.Context, subscribers []*contact.Subscriber, unused map[string]bool) error {
	return b.change(ctx, subscribers, txn.Scope{}, func(_ *txn.Tx, s *contact.Subscriber) { b.Targets.Release(s, unused) })
}
