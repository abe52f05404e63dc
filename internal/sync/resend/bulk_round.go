package resend

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

var bulkJobID = uuid.NewSHA1(uuid.Nil, []byte(store.BulkJob))

const (
	bulkEntry        = "bulk sync"
	bulkMembersEntry = "bulk sync members"

	// A round lists the whole team, so it waits for an import to end, though not for ever.
	importQuietTime   = 2 * time.Second
	longestImportWait = 2 * time.Minute
)

// bulkRound is where the bulk job has got to. It is stored as JSON.
type bulkRound struct {
	// The round is for the jobs up to this time and ID. Later ones may have been missed by its listing.
	Cutoff  time.Time   `json:"cutoff"`
	LastJob uuid.UUID   `json:"last_job"`
	Listing bulkListing `json:"listing"`
	// Sorted says that those who cannot go in a file have been handed to their own jobs.
	Sorted bool `json:"sorted"`
	// FailedFiles counts the files that Resend did not import.
	FailedFiles int `json:"setbacks"`
	// File is zero unless one is being made, or is at Resend, or has yet to be settled.
	File bulkFile `json:"file,omitzero"`
}

// correctTimes gives each time that a fast clock stored its cautious value: the listing
// is made again, the waits for the file start again, and any erasure may be later than the file.
func (r *bulkRound) correctTimes(now time.Time) {
	for stored, cautious := range map[*time.Time]time.Time{
		&r.Cutoff: now, &r.Listing.BeganAt: {}, &r.File.SentAt: now, &r.File.EndedAt: now,
		&r.File.MadeAt: consent.EarliestClock,
	} {
		if consent.IsFuture(*stored, now) {
			*stored = cautious
		}
	}
}

// bulkListing goes through the team's contacts, newest first, down to where the last one began.
type bulkListing struct {
	BeganAt time.Time  `json:"began_at"`
	After   string     `json:"after"`
	Top     bulkMarker `json:"top"`
	LastTop bulkMarker `json:"last_top"`
}

// bulkMarker is a place in a listing. The time serves once the contact has been deleted.
type bulkMarker struct {
	ContactID string    `json:"contact_id"`
	CreatedAt time.Time `json:"created_at"`
}

var waitingForBulk = store.JobFilter{State: store.Batched, Kind: store.ImportedJob}

// queueBulkRound starts a round if subscribers wait for one, and none is under way.
func (c *Contacts) queueBulkRound(ctx context.Context) error {
	if !c.Commits.Agenda(ctx).MayHaveJobsIn(waitingForBulk.State) {
		return nil
	}
	newestFirst := waitingForBulk
	newestFirst.NewestFirst = true
	newest, err := c.Store.Jobs(ctx, newestFirst, store.Page{Limit: 1})
	if err != nil || len(newest) == 0 {
		return err
	}
	if _, err := c.Store.Job(ctx, bulkJobID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	oldest, err := c.Store.Jobs(ctx, waitingForBulk, store.Page{Limit: 1})
	if err != nil || len(oldest) == 0 {
		return err
	}
	now := c.Commits.Now()
	if now.Sub(newest[0].CreatedAt) < importQuietTime && now.Sub(oldest[0].CreatedAt) < longestImportWait {
		return nil
	}
	return c.Commits.Do(ctx, bulkScope(), func(tx *txn.Tx) {
		if tx.Job(bulkJobID) == nil {
			*txn.Entry[bulkRound](tx, bulkEntry) = bulkRound{Cutoff: tx.Now.Add(-importQuietTime), LastJob: newest[0].ID}
			tx.QueueJob(store.NewJob(bulkJobID, store.BulkJob, tx.Now))
		}
	})
}

func bulkScope() txn.Scope { return txn.Join(txn.Entries(bulkEntry), txn.Jobs(bulkJobID)) }

// save stores the round, and what the job is held up by, if anything.
func (b *bulkRun) save(ctx context.Context, problem string) error {
	return b.transact(ctx, txn.Scope{}, func(tx *txn.Tx) { tx.Job(bulkJobID).Problem = problem })
}

// settle ends the round after a success, and otherwise returns the job to the queue.
func (b *bulkRun) settle(ctx context.Context, outcome outbox.Outcome) error {
	sync.CountFailure(b.contacts.Observe, outcome)
	return b.contacts.Commits.Do(ctx, bulkScope(), func(tx *txn.Tx) {
		if job := tx.LeasedJob(b.job); job != nil && outcome.Succeeded() {
			tx.DeleteJob(job.ID)
			tx.DeleteEntries(bulkEntry, bulkMembersEntry)
		} else if job != nil {
			outbox.Release(job, outcome, tx.Now)
		}
	})
}

// transact stores the round with any other change, but only while the job is still ours.
// It goes on during a shutdown, because it records what Resend has already done.
func (b *bulkRun) transact(ctx context.Context, scope txn.Scope, apply func(*txn.Tx)) error {
	scope = txn.Join(scope, bulkScope()).Alone()
	return b.contacts.Commits.Try(context.WithoutCancel(ctx), scope, func(tx *txn.Tx) error {
		job := tx.LeasedJob(b.job)
		if job == nil {
			return txn.ErrLeaseLost
		}
		job.RunAt = tx.Now.Add(outbox.LeaseTime) // The worker's own renewal skips a job that is locked.
		*txn.Entry[bulkRound](tx, bulkEntry) = b.round
		apply(tx)
		return nil
	})
}

// change applies something to the latest state of subscribers, a group at a time, and queues what follows from it.
func (b *bulkRun) change(
	ctx context.Context, subscribers []*contact.Subscriber, also txn.Scope, apply func(*txn.Tx, *contact.Subscriber),
) error {
	for group := range slices.Chunk(subscribers, txn.BulkSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		scope := txn.Join(also)
		for _, subscriber := range group {
			scope.Add(txn.Consent(subscriber.Address))
		}
		if err := b.transact(ctx, scope, func(tx *txn.Tx) {
			for _, subscriber := range group {
				if latest := tx.Subscriber(subscriber.Address.Key); latest != nil && latest.ID == subscriber.ID {
					s := open(tx, latest)
					apply(tx, s)
					b.contacts.saveAndQueue(tx, b.targets, s)
				}
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// waiting reads a page of the round's subscribers who still wait. next is zero after the last page.
func (b *bulkRun) waiting(ctx context.Context, after uuid.UUID) (page []*contact.Subscriber, next uuid.UUID, err error) {
	jobs, err := b.contacts.Store.Jobs(ctx, waitingForBulk, store.Page{After: after, Limit: txn.BulkSize})
	if len(jobs) == txn.BulkSize {
		next = jobs[txn.BulkSize-1].ID
	}
	var ids []uuid.UUID
	for _, job := range jobs {
		if !job.CreatedAt.After(b.round.Cutoff) && slices.Compare(job.ID[:], b.round.LastJob[:]) <= 0 {
			ids = append(ids, job.ID)
		}
	}
	if len(ids) > 0 {
		page, err = b.contacts.readByID(ctx, ids...)
	}
	return page, next, err
}
