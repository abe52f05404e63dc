package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// BulkJob takes the imported subscribers who wait for it to Resend. There is at most one.
const BulkJob store.JobKind = "bulk-sync"

var bulkJobID = uuid.NewSHA1(uuid.Nil, []byte(BulkJob))

const (
	bulkMark        = "bulk sync"
	bulkMembersMark = "bulk sync members"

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
		&r.Cutoff: now, &r.Listing.BeganAt: {}, &r.File.SentAt: now, &r.File.EndedAt: now, &r.File.MadeAt: earliestClock,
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
	service *Service
	job     *store.Job
	// Targets may name faults that the settings alone do not show.
	Targets contact.Targets
	Round   BulkRound
}

var waitingForBulk = JobFilter{State: store.Batched, Kind: ImportedJob}

// QueueBulk starts a round if subscribers wait for one, and none is under way.
func (s *Service) QueueBulk(ctx context.Context) error {
	newest, err := s.store.Jobs(ctx, JobFilter{State: store.Batched, Kind: ImportedJob, NewestFirst: true}, Page{Limit: 1})
	if err != nil || len(newest) == 0 {
		return err
	}
	if _, err := s.store.Job(ctx, bulkJobID); !errors.Is(err, ErrNotFound) {
		return err
	}
	oldest, err := s.store.Jobs(ctx, waitingForBulk, Page{Limit: 1})
	if err != nil || len(oldest) == 0 || s.Now().Sub(newest[0].CreatedAt) < bulkLull && s.Now().Sub(oldest[0].CreatedAt) < bulkPatience {
		return err
	}
	return s.commits.run(ctx, bulkScope(), func(st *state) {
		if st.Jobs[bulkJobID] == nil {
			*markIn[BulkRound](st, bulkMark) = BulkRound{Cutoff: st.Now.Add(-bulkLull), LastJob: newest[0].ID}
			st.queue(&store.Job{ID: bulkJobID, Kind: BulkJob, CreatedAt: st.Now, State: store.Ready, RunAt: st.Now})
		}
	})
}

func bulkScope() store.Scope {
	scope := markScope(bulkMark)
	scope.Jobs = []uuid.UUID{bulkJobID}
	return scope
}

// StartBulk does no I/O. Load comes next.
func (s *Service) StartBulk(job *store.Job) *Bulk { return &Bulk{service: s, job: job} }

// Load reads Round.
func (b *Bulk) Load(ctx context.Context) error { return b.service.LoadMark(ctx, bulkMark, &b.Round) }

// Save stores Round, and what the job is held up by, if anything.
func (b *Bulk) Save(problem string) error {
	return b.transact(store.Scope{}, func(st *state) { st.Jobs[bulkJobID].Problem = problem })
}

// Settle ends the round after a success, and otherwise hands the job back.
func (b *Bulk) Settle(ctx context.Context, outcome outbox.Outcome) error {
	b.service.observeSync(outcome)
	return b.service.commits.run(ctx, bulkScope(), func(st *state) {
		if job := st.leased(b.job); job != nil && outcome.Succeeded() {
			st.finish(job.ID)
			st.Erase.Marks = append(st.Erase.Marks, bulkMark, bulkMembersMark)
		} else if job != nil {
			outbox.Release(job, outcome, st.Now)
		}
	})
}

func (b *Bulk) transact(scope store.Scope, apply func(*state)) error {
	scope.Add(new(bulkScope()))
	var refusal error
	err := b.service.commits.runAlone(scope, func(st *state) {
		if job := st.leased(b.job); job == nil {
			refusal = errLeaseLost
		} else {
			job.RunAt = st.Now.Add(outbox.LeaseTime) // a renewal passes over a job that is locked
			*markIn[BulkRound](st, bulkMark) = b.Round
			apply(st)
		}
	})
	return errors.Join(err, refusal)
}

// change applies something to the latest state of subscribers, a group at a time, and queues what follows from it.
func (b *Bulk) change(ctx context.Context, subscribers []*consent.Subscriber, also store.Scope, apply func(*state, *consent.Subscriber)) error {
	for group := range slices.Chunk(subscribers, importGroup) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var scope store.Scope
		scope.Add(&also)
		for _, subscriber := range group {
			scope.Add(new(b.service.consentScope(subscriber.Address)))
		}
		if err := b.transact(scope, func(st *state) {
			for _, subscriber := range group {
				if latest := st.Subscribers[subscriber.Address.Key]; latest != nil && latest.ID == subscriber.ID {
					apply(st, latest)
					queueSyncTo(b.Targets, st, latest)
				}
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// Meet takes in a page of the listing: the sightings of subscribers, by their IDs.
func (b *Bulk) Meet(ctx context.Context, subscribers []*consent.Subscriber, seen map[uuid.UUID][]contact.Sighting) error {
	isKnown := func(s *consent.Subscriber) bool {
		return !slices.ContainsFunc(seen[s.ID], func(one contact.Sighting) bool {
			trial := s.Clone()
			return b.Targets.Compare(trial, one, func(string, string) {}, b.service.Now()) != contact.InStep || trial.Contact != s.Contact
		})
	}
	return b.change(ctx, slices.DeleteFunc(subscribers, isKnown), store.Scope{}, func(st *state, s *consent.Subscriber) {
		for _, one := range seen[s.ID] {
			b.Targets.Compare(s, one, st.optOut(s), st.Now)
		}
	})
}

// Waiting reads a page of the round's subscribers who still wait. next is zero after the last page.
func (b *Bulk) Waiting(ctx context.Context, after uuid.UUID) (waiting []*consent.Subscriber, next uuid.UUID, err error) {
	jobs, err := b.service.store.Jobs(ctx, waitingForBulk, Page{After: after, Limit: importGroup})
	if len(jobs) == importGroup {
		next = jobs[importGroup-1].ID
	}
	var ids []uuid.UUID
	for _, job := range jobs {
		if !job.CreatedAt.After(b.Round.Cutoff) && slices.Compare(job.ID[:], b.Round.LastJob[:]) <= 0 {
			ids = append(ids, job.ID)
		}
	}
	if len(ids) > 0 {
		waiting, err = b.service.store.SubscribersByID(ctx, ids)
	}
	return waiting, next, err
}

// Release sends subscribers on one by one. unused has the topics that nobody can have left.
func (b *Bulk) Release(ctx context.Context, subscribers []*consent.Subscriber, unused map[string]bool) error {
	return b.change(ctx, subscribers, store.Scope{}, func(_ *state, s *consent.Subscriber) { b.Targets.Release(s, unused) })
}
