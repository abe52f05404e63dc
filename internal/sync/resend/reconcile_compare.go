package resend

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

func (r *Reconciliation) listContacts(
	ctx context.Context, targets contact.Targets, segment string,
) (failure *outbox.Failure) {
	var listed []resend.Contact
	var more bool
	if !slices.ContainsFunc(targets, func(t contact.Target) bool { return t.Segment == segment && t.SegmentMissing }) {
		failure = once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) (failure *outbox.Failure) {
			listed, more, failure = turn.Contacts(ctx, segment, r.progress.After)
			return failure
		})
	}
	if failure != nil && failure.Verdict == outbox.Refused && r.progress.After != "" {
		r.progress.After = "" // The cursor's contact has been deleted.
		return nil
	}
	if failure == nil {
		failure = sync.OwnFailure(r.compareListed(ctx, targets, segment, listed))
	}
	switch {
	case failure != nil:
	case more:
		r.progress.After = listed[len(listed)-1].ID
	default:
		r.progress.Stage, r.progress.After = r.progress.Stage+1, ""
	}
	return failure
}

func (r *Reconciliation) compareListed(
	ctx context.Context, targets contact.Targets, segment string, listed []resend.Contact,
) error {
	managed, err := r.contacts.readManaged(ctx, listed)
	report := &r.progress.Report
	for i := 0; i < len(listed) && err == nil; i++ {
		subscriber := managed[i]
		seen := contact.Snapshot{ContactID: listed[i].ID, Flagged: listed[i].Unsubscribed, Segment: segment}
		switch {
		case segment != "":
			if !targets.Explains(subscriber, segment) {
				report.UnknownMembers++
			} else if seen.ContactID == subscriber.Contact.ID &&
				slices.Contains(targets.SegmentsGiven(subscriber, r.progress.StartedAt), segment) {
				r.progress.MembersListed++
			}
		case subscriber == nil:
			report.Contacts++
			err = r.compareUnmanaged(ctx, listed[i])
		default:
			report.Contacts++
		}
		if subscriber != nil {
			err = r.compare(ctx, subscriber, seen)
		}
	}
	return err
}

// compareUnmanaged is for a contact that the ledger does not know. If its person was erased after it was made,
// the erasure missed it under an unlikely spelling, so it is deleted now.
func (r *Reconciliation) compareUnmanaged(ctx context.Context, seen resend.Contact) error {
	c := r.contacts
	of, _ := address.Parse(seen.Email) // An address that we would refuse has no erasure.
	fingerprint := c.Keys.Fingerprint(of.Key)
	erasures, err := c.Store.Erasures(ctx, fingerprint, uuid.Nil)
	isLater := func(e *store.Erasure) bool { return e.ErasedAt.After(seen.CreatedAt) }
	if err != nil || seen.CreatedAt.IsZero() || !slices.ContainsFunc(erasures, isLater) {
		r.progress.Report.Unmanaged++
		return err
	}
	job := erasureJobID(fingerprint)
	r.progress.Report.Leftovers++
	r.noteFinding(job)
	if r.dryRun {
		return nil
	}
	return c.Commits.Do(ctx, txn.Join(txn.Subscriber(of).LocksOnly(), txn.Jobs(job)), func(tx *txn.Tx) {
		c.queueErasure(tx, job, contactErasure{Refs: []string{seen.ID}})
	})
}

func (r *Reconciliation) walkLedger(ctx context.Context, targets contact.Targets) *outbox.Failure {
	after, _ := uuid.Parse(r.progress.After) // It is zero at the start.
	page := store.Page{After: after, Limit: subscribersPerPage}
	listed, err := r.contacts.Store.Subscribers(ctx, store.SubscriberFilter{}, page)
	if err != nil {
		return sync.OwnFailure(err)
	}
	subscribers, err := r.contacts.read(ctx, listed...)
	if err != nil {
		return sync.OwnFailure(err)
	}
	if len(subscribers) == 0 {
		r.progress.FinishedAt = r.contacts.Commits.Now()
		r.progress.Report.MissingMembers = max(r.progress.MembersExpected-r.progress.MembersListed, 0)
	}
	for _, subscriber := range subscribers {
		if failure := r.compareSuppression(ctx, targets, subscriber.Subscriber); failure != nil {
			return failure
		}
		if contact.IsManaged(subscriber.Subscriber) {
			if failure := r.compareContacts(ctx, targets, subscriber); failure != nil {
				return failure
			}
			r.progress.Report.Subscribers++
		}
		r.progress.After = subscriber.ID.String()
	}
	return nil
}

// compareContacts compares each of a subscriber's contacts with the ledger.
func (r *Reconciliation) compareContacts(
	ctx context.Context, targets contact.Targets, subscriber *contact.Subscriber,
) *outbox.Failure {
	seen, failure := r.readTopics(ctx, targets, subscriber.Contact.ID)
	if failure != nil {
		return failure
	}
	if !seen.Gone {
		r.progress.MembersExpected += len(targets.SegmentsGiven(subscriber, r.progress.StartedAt))
	}
	if err := r.compare(ctx, subscriber, seen); err != nil {
		return sync.OwnFailure(err)
	}
	for id := range strings.FieldsSeq(subscriber.Contact.OtherIDs) {
		other, failure := r.readTopics(ctx, targets, id)
		if failure != nil {
			return failure
		}
		// A second contact gets no opt-ins, so only a topic that it has says anything.
		maps.DeleteFunc(other.OptedIn, func(_ string, in bool) bool { return !in })
		if len(other.OptedIn) == 0 {
			continue
		}
		if err := r.compare(ctx, subscriber, contact.Snapshot{OptedIn: other.OptedIn}); err != nil {
			return sync.OwnFailure(err)
		}
	}
	return nil
}

// readTopics reads what no listing shows, which also reveals a deleted contact.
func (r *Reconciliation) readTopics(
	ctx context.Context, targets contact.Targets, id string,
) (seen contact.Snapshot, failure *outbox.Failure) {
	if id == "" || len(faults(targets)) == len(targets) {
		return seen, nil
	}
	failure = once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) *outbox.Failure {
		optedIn, found, failure := turn.ContactTopics(ctx, id)
		seen = contact.Snapshot{OptedIn: optedIn, Gone: !found}
		return failure
	})
	return seen, failure
}

// compare counts a difference once for each subscriber.
func (r *Reconciliation) compare(ctx context.Context, subscriber *contact.Subscriber, seen contact.Snapshot) error {
	finding, err := r.findAndQueue(ctx, subscriber, seen)
	if err != nil || finding == contact.InStep || r.found[subscriber.ID] {
		return err
	}
	switch finding {
	case contact.LeftAtResend:
		r.progress.Report.LeftAtResend++
	case contact.Drifted:
		r.progress.Report.Drifted++
	case contact.NotWritten:
		r.progress.Report.NotWritten++
	}
	if r.found == nil {
		r.found = map[uuid.UUID]bool{}
	}
	if finding != contact.NotWritten { // Only the last stage finds that one.
		r.found[subscriber.ID] = true
	}
	r.noteFinding(subscriber.ID)
	return nil
}

// findAndQueue judges a snapshot. Unless this is a dry run, it queues the sync that mends the difference.
func (r *Reconciliation) findAndQueue(
	ctx context.Context, subscriber *contact.Subscriber, seen contact.Snapshot,
) (contact.Finding, error) {
	c, trial := r.contacts, subscriber.Clone()
	now := c.Commits.Now()
	finding := r.settings.Compare(trial, seen, now)
	if finding == contact.InStep && seen.ContactID == "" {
		if plan(r.settings, trial, &contact.Run{}, now).Action != contact.Done {
			finding = contact.NotWritten
		}
	}
	if r.dryRun || finding == contact.InStep && !trial.Changed() {
		return finding, nil
	}
	return finding, c.Commits.Do(ctx, txn.Consent(subscriber.Address), func(tx *txn.Tx) {
		if latest := tx.Subscriber(subscriber.Address.Key); latest != nil && latest.ID == subscriber.ID {
			s := open(tx, latest)
			r.settings.Compare(s, seen, tx.Now)
			c.saveAndQueue(tx, r.settings, s)
		}
	})
}
