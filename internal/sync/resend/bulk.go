package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const (
	// bulkPoll is how often to look for imported subscribers, and at a file that Resend has.
	bulkPoll = 2 * time.Second
	// listingGoodFor is how long a listing can stand behind the next file.
	listingGoodFor = time.Minute
	// mostRows bounds how long a file is under way, and how many go one by one if it ends in doubt.
	mostRows = 5000
	// After mostSetbacks, the rest of a round goes one by one.
	mostSetbacks = 3
)

// bulkRun is a round for imported subscribers. It lists the team's contacts, sends on those who have one, and puts
// the others in files, one at a time. Each step is stored, so any replica can go on from it.
type bulkRun struct {
	*Syncer
	*sync.Bulk
	topics topicJudge
	done   bool
}

// gather runs the rounds until ctx ends.
func (p *Syncer) gather(ctx context.Context) {
	for outbox.Sleep(ctx, bulkPoll) {
		if err := p.contacts.QueueBulk(ctx); err != nil && ctx.Err() == nil {
			p.log.Error("looking for imported subscribers failed", "error", err)
		}
	}
}

func (p *Syncer) bulkTask(running context.Context, job *store.Job) outbox.Task {
	b := &bulkRun{Syncer: p, Bulk: p.contacts.StartBulk(job), topics: topicJudge{Syncer: p}}
	return outbox.Task{Jobs: []uuid.UUID{job.ID}, Settle: b.Settle, Run: func(finishing context.Context) outbox.Outcome {
		failure := ownFailure(b.Load(running))
		for failure == nil && !b.done {
			failure = b.advance(running, finishing)
		}
		switch {
		case failure == nil:
		case running.Err() != nil:
			return outbox.Outcome{Untried: true}
		default:
			p.log.Warn("taking imported subscribers to Resend is held up", "problem", failure.Reason)
			if failure.IsFinal() || failure.Verdict == outbox.Deferred { // opt-outs may be waiting for it, so it tries again soon
				failure.Verdict = outbox.Unavailable
			}
		}
		return outbox.Outcome{Failure: failure}
	}}
}

// advance lets only a file's upload go on once ctx has ended.
func (b *bulkRun) advance(ctx, finishing context.Context) (failure *outbox.Failure) {
	if b.Targets, failure = b.catalog.checked(ctx); failure != nil {
		return failure
	}
	b.Round.CorrectTimes(b.contacts.Commits.Now())
	file, listing := b.Round.File, b.Round.Listing
	fresh := b.contacts.Commits.Now().Add(-listingGoodFor)
	if file.Exists() {
		fresh = contact.ReadableAt(file.EndedAt)
	}
	switch {
	case file.Exists() && file.EndedAt.IsZero():
		return b.awaitFile(ctx)
	case !file.Never && (listing.After != "" || listing.BeganAt.Before(fresh)):
		outbox.Sleep(ctx, fresh.Sub(b.contacts.Commits.Now()))
		return b.listPage(ctx)
	case file.Exists():
		return b.settleFile(ctx)
	default:
		return b.sort(ctx, finishing)
	}
}

func (b *bulkRun) listPage(ctx context.Context) *outbox.Failure {
	at := b.Round.Listing
	var listed []resend.Contact
	var more bool
	failure := once(ctx, b.client, resend.ForImport, func(turn *resend.Turn) (failure *outbox.Failure) {
		if at.After == "" {
			at.BeganAt = b.contacts.Commits.Now()
		}
		listed, more, failure = turn.Contacts(ctx, "", at.After)
		return failure
	})
	if failure != nil && failure.Verdict == outbox.Refused && at.After != "" { // the contact that it names has gone
		b.Round.Listing = sync.BulkListing{LastTop: at.LastTop}
		return nil
	}
	if failure == nil {
		failure = ownFailure(b.meet(ctx, listed))
	}
	if failure != nil {
		return failure
	}
	if at.After == "" && len(listed) > 0 {
		at.Top = sync.BulkMarker{ContactID: listed[0].ID, CreatedAt: listed[0].CreatedAt}
	}
	if more && !slices.ContainsFunc(listed, func(c resend.Contact) bool {
		return c.ID == at.LastTop.ContactID || !c.CreatedAt.IsZero() && c.CreatedAt.Before(at.LastTop.CreatedAt)
	}) {
		at.After = listed[len(listed)-1].ID
	} else {
		at.After, at.LastTop = "", at.Top
	}
	b.Round.Listing = at
	return ownFailure(b.Save(ctx, ""))
}

func (b *bulkRun) meet(ctx context.Context, listed []resend.Contact) error {
	addresses := addressesOf(listed)
	managed, err := b.contacts.ManagedSubscribers(ctx, addresses)
	if err != nil {
		return err
	}
	var subscribers []*contact.Subscriber
	seen := map[uuid.UUID][]contact.Snapshot{}
	for i, c := range listed {
		if s := managed[addresses[i].Key]; s != nil {
			if seen[s.ID] = append(seen[s.ID], contact.Snapshot{ContactID: c.ID, Flagged: c.Unsubscribed}); len(seen[s.ID]) == 1 {
				subscribers = append(subscribers, s)
			}
		}
	}
	return b.Meet(ctx, subscribers, seen)
}

func addressesOf(listed []resend.Contact) []address.Address {
	addresses := make([]address.Address, len(listed))
	for i, seen := range listed {
		addresses[i], _ = address.Parse(seen.Email) // one that we would refuse is nobody we know
	}
	return addresses
}

// sort goes through those who wait until it has a file. The first time it goes
// to the end and makes none, so that no opt-out waits for the files.
func (b *bulkRun) sort(ctx, finishing context.Context) *outbox.Failure {
	var lists []string
	var rows []*contact.Subscriber
	for after, more := uuid.Nil, true; more && len(rows) < mostRows; more = after != uuid.Nil {
		waiting, next, err := b.Waiting(ctx, after)
		if after = next; err != nil {
			return ownFailure(err)
		}
		var others []*contact.Subscriber
		for _, s := range waiting {
			switch wanted := b.Targets.BulkLists(s); {
			case wanted == nil || b.Round.Setbacks >= mostSetbacks:
				others = append(others, s)
			case b.Round.Sorted && len(rows) < mostRows && (lists == nil || slices.Equal(wanted, lists)):
				lists, rows = wanted, append(rows, s)
			}
		}
		if failure := b.release(ctx, others); failure != nil {
			return failure
		}
	}
	switch {
	case !b.Round.Sorted:
		b.Round.Sorted = true
		return ownFailure(b.Save(ctx, ""))
	case len(rows) < rowSamples: // too few to tell what a file has done
		b.done = len(rows) == 0
		return b.release(ctx, rows)
	}
	return b.sendFile(ctx, finishing, lists, rows)
}

func (b *bulkRun) release(ctx context.Context, subscribers []*contact.Subscriber) *outbox.Failure {
	for _, s := range subscribers {
		for _, topic := range b.Targets.TopicsInQuestion(s) {
			if failure := b.topics.consider(ctx, topic, s.Contact.ID); failure != nil {
				return failure
			}
		}
	}
	return ownFailure(b.Release(ctx, subscribers, b.topics.unused))
}
