package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// bulkPoll is how often to look for imported subscribers, and at a file that Resend has.
	bulkPoll = 2 * time.Second
	// listingGoodFor is how old a listing may be when the next file relies on it.
	listingGoodFor = time.Minute
	// maxRows bounds how long a file is under way, and how many go one by one if its outcome is unknown.
	maxRows = 5000
	// After maxFailedFiles, the rest of a round goes one by one.
	maxFailedFiles = 3
)

// bulkRun is a round for imported subscribers. It lists the team's contacts, hands those who have one to their own
// jobs, and uploads the others, one file at a time. Each step is stored, so any replica can go on from it.
type bulkRun struct {
	*Syncer
	job *store.Job
	// targets may name faults that the settings alone do not show.
	targets contact.Targets
	round   bulkRound
	topics  topicUsage
	done    bool
}

// queueBulkRounds looks for imported subscribers until ctx ends.
func (s *Syncer) queueBulkRounds(ctx context.Context) {
	for outbox.Sleep(ctx, bulkPoll) {
		if err := s.contacts.queueBulkRound(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("looking for imported subscribers failed", "error", err)
		}
	}
}

func (s *Syncer) bulkTask(running context.Context, job *store.Job) outbox.Task {
	b := &bulkRun{Syncer: s, job: job, topics: topicUsage{Syncer: s}}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: b.settle, Run: func(finishing context.Context) outbox.Outcome {
		failure := sync.OwnFailure(s.contacts.Commits.LoadEntry(running, bulkEntry, &b.round))
		for failure == nil && !b.done {
			failure = b.advance(running, finishing)
		}
		switch {
		case failure == nil:
		case running.Err() != nil:
			return outbox.Outcome{Untried: true}
		default:
			s.log.Warn("taking imported subscribers to Resend is held up", "problem", failure.Reason)
			if failure.IsFinal() || failure.Verdict == outbox.Deferred {
				// Opt-outs may be waiting for the round, so it tries again soon.
				failure.Verdict = outbox.Unavailable
			}
		}
		return outbox.Outcome{Failure: failure}
	}}
}

// advance takes the round's next step. Only an upload goes on after ctx has ended, until finishing ends too.
func (b *bulkRun) advance(ctx, finishing context.Context) (failure *outbox.Failure) {
	b.targets, failure = b.catalog.checked(ctx)
	if failure != nil {
		return failure
	}
	b.round.correctTimes(b.contacts.Commits.Now())
	file, listing := b.round.File, b.round.Listing
	fresh := b.contacts.Commits.Now().Add(-listingGoodFor)
	if file.exists() {
		fresh = contact.ReadableAt(file.EndedAt)
	}
	switch {
	case file.exists() && file.EndedAt.IsZero():
		return b.awaitFile(ctx)
	case !file.Never && (listing.After != "" || listing.BeganAt.Before(fresh)):
		outbox.Sleep(ctx, fresh.Sub(b.contacts.Commits.Now()))
		return b.listPage(ctx)
	case file.exists():
		return b.settleFile(ctx)
	default:
		return b.sort(ctx, finishing)
	}
}

func (b *bulkRun) listPage(ctx context.Context) *outbox.Failure {
	at := b.round.Listing
	var listed []resend.Contact
	var more bool
	failure := once(ctx, b.client, resend.ForImport, func(turn *resend.Turn) (failure *outbox.Failure) {
		if at.After == "" {
			at.BeganAt = b.contacts.Commits.Now()
		}
		listed, more, failure = turn.Contacts(ctx, "", at.After)
		return failure
	})
	if failure != nil && failure.Verdict == outbox.Refused && at.After != "" { // The cursor's contact has been deleted.
		b.round.Listing = bulkListing{LastTop: at.LastTop}
		return nil
	}
	if failure == nil {
		failure = sync.OwnFailure(b.compareListed(ctx, listed))
	}
	if failure != nil {
		return failure
	}
	if at.After == "" && len(listed) > 0 {
		at.Top = bulkMarker{ContactID: listed[0].ID, CreatedAt: listed[0].CreatedAt}
	}
	if more && !slices.ContainsFunc(listed, func(c resend.Contact) bool {
		return c.ID == at.LastTop.ContactID || !c.CreatedAt.IsZero() && c.CreatedAt.Before(at.LastTop.CreatedAt)
	}) {
		at.After = listed[len(listed)-1].ID
	} else {
		at.After, at.LastTop = "", at.Top
	}
	b.round.Listing = at
	return sync.OwnFailure(b.save(ctx, ""))
}

// compareListed records what a page of the listing shows of our subscribers.
func (b *bulkRun) compareListed(ctx context.Context, listed []resend.Contact) error {
	managed, err := b.contacts.readManaged(ctx, listed)
	if err != nil {
		return err
	}
	var differing []*contact.Subscriber
	seen := map[uuid.UUID][]contact.Snapshot{}
	for i, s := range managed {
		if s == nil {
			continue
		}
		snapshot, trial := contact.Snapshot{ContactID: listed[i].ID, Flagged: listed[i].Unsubscribed}, s.Clone()
		seen[s.ID] = append(seen[s.ID], snapshot)
		finding := b.targets.Compare(trial, snapshot, b.contacts.Commits.Now())
		if (finding != contact.InStep || trial.Changed()) && !slices.Contains(differing, s) {
			differing = append(differing, s)
		}
	}
	return b.change(ctx, differing, txn.Scope{}, func(tx *txn.Tx, s *contact.Subscriber) {
		for _, snapshot := range seen[s.ID] {
			b.targets.Compare(s, snapshot, tx.Now)
		}
	})
}

// sort goes through those who wait until it has a file. The first time it goes
// to the end and makes none, so that no opt-out waits for the files.
func (b *bulkRun) sort(ctx, finishing context.Context) *outbox.Failure {
	var lists []string
	var rows []*contact.Subscriber
	for after, more := uuid.Nil, true; more && len(rows) < maxRows; more = after != uuid.Nil {
		waiting, next, err := b.waiting(ctx, after)
		if err != nil {
			return sync.OwnFailure(err)
		}
		after = next
		var others []*contact.Subscriber
		for _, s := range waiting {
			switch wanted := b.targets.BulkLists(s); {
			case wanted == nil || b.round.FailedFiles >= maxFailedFiles:
				others = append(others, s)
			case b.round.Sorted && len(rows) < maxRows && (lists == nil || slices.Equal(wanted, lists)):
				lists, rows = wanted, append(rows, s)
			}
		}
		if failure := b.release(ctx, others); failure != nil {
			return failure
		}
	}
	switch {
	case !b.round.Sorted:
		b.round.Sorted = true
		return sync.OwnFailure(b.save(ctx, ""))
	case len(rows) < rowSamples: // A file needs enough rows for us to sample what it did.
		b.done = len(rows) == 0
		return b.release(ctx, rows)
	}
	return b.sendFile(ctx, finishing, lists, rows)
}

// release hands subscribers to their own sync jobs.
func (b *bulkRun) release(ctx context.Context, subscribers []*contact.Subscriber) *outbox.Failure {
	for _, s := range subscribers {
		for _, topic := range b.targets.TopicsInQuestion(s) {
			if failure := b.topics.sample(ctx, topic, s.Contact.ID); failure != nil {
				return failure
			}
		}
	}
	release := func(_ *txn.Tx, s *contact.Subscriber) { b.targets.Release(s, b.topics.unused) }
	return sync.OwnFailure(b.change(ctx, subscribers, txn.Scope{}, release))
}
