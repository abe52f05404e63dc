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
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

func (r *Reconciliation) listContacts(ctx context.Context, targets contact.Targets, segment string) (failure *outbox.Failure) {
	var listed []resend.Contact
	var more bool
	if !slices.ContainsFunc(targets, func(t contact.Target) bool { return t.Segment == segment && t.SegmentMissing }) {
		failure = once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) (failure *outbox.Failure) {
			listed, more, failure = turn.Contacts(ctx, segment, r.place.After)
			return failure
		})
	}
	if failure != nil && failure.Verdict == outbox.Refused && r.place.After != "" {
		r.place.After = "" // the contact that it names has gone
		return nil
	}
	if failure == nil {
		failure = ownFailure(r.compareListed(ctx, targets, segment, listed))
	}
	switch {
	case failure != nil:
	case more:
		r.place.After = listed[len(listed)-1].ID
	default:
		r.place.Stage, r.place.After = r.place.Stage+1, ""
	}
	return failure
}

func (r *Reconciliation) compareListed(ctx context.Context, targets contact.Targets, segment string, listed []resend.Contact) error {
	addresses := addressesOf(listed)
	managed, err := r.contacts.ManagedSubscribers(ctx, addresses)
	report := &r.place.Report
	for i := 0; i < len(listed) && err == nil; i++ {
		subscriber := managed[addresses[i].Key]
		switch {
		case segment != "":
			if !targets.Explains(subscriber, segment) {
				report.UnknownMembers++
			} else if listed[i].ID == subscriber.Contact.ID && slices.Contains(targets.SegmentsGiven(subscriber, r.place.StartedAt), segment) {
				r.place.MembersListed++
			}
		case subscriber == nil:
			report.Contacts++
			err = r.compareUnmanaged(ctx, addresses[i], listed[i])
		default:
			report.Contacts++
		}
		if subscriber != nil {
			err = r.compare(ctx, subscriber, contact.Snapshot{ContactID: listed[i].ID, Flagged: listed[i].Unsubscribed, Segment: segment})
		}
	}
	return err
}

func (r *Reconciliation) compareUnmanaged(ctx context.Context, of address.Address, seen resend.Contact) error {
	job, err := r.contacts.EraseLeftover(ctx, of, seen.ID, seen.CreatedAt, r.dryRun)
	if job == uuid.Nil {
		r.place.Report.Unmanaged++
	} else if r.place.Report.Leftovers++; r.OnFinding != nil {
		r.OnFinding(job)
	}
	return err
}

func (r *Reconciliation) walkLedger(ctx context.Context, targets contact.Targets) *outbox.Failure {
	after, _ := uuid.Parse(r.place.After) // zero at the start
	subscribers, err := r.contacts.Subscribers(ctx, store.Page{After: after, Limit: subscribersPerPage})
	if err != nil {
		return ownFailure(err)
	}
	if len(subscribers) == 0 {
		r.place.FinishedAt, r.place.Report.MissingMembers = r.contacts.Commits.Now(), max(r.place.MembersExpected-r.place.MembersListed, 0)
	}
	for _, subscriber := range subscribers {
		if contact.IsManaged(subscriber.Subscriber) {
			if failure := r.lookAt(ctx, targets, subscriber); failure != nil {
				return failure
			}
			r.place.Report.Subscribers++
		}
		r.place.After = subscriber.ID.String()
	}
	return nil
}

// lookAt compares each of a subscriber's contacts with the ledger.
func (r *Reconciliation) lookAt(ctx context.Context, targets contact.Targets, subscriber *contact.Subscriber) *outbox.Failure {
	seen, failure := r.readTopics(ctx, targets, subscriber.Contact.ID)
	if failure != nil {
		return failure
	}
	if !seen.Gone {
		r.place.MembersExpected += len(targets.SegmentsGiven(subscriber, r.place.StartedAt))
	}
	if err := r.compare(ctx, subscriber, seen); err != nil {
		return ownFailure(err)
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
			return ownFailure(err)
		}
	}
	return nil
}

// readTopics reads what no listing shows, and so also finds a contact deleted.
func (r *Reconciliation) readTopics(ctx context.Context, targets contact.Targets, id string) (seen contact.Snapshot, failure *outbox.Failure) {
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

func (r *Reconciliation) compare(ctx context.Context, subscriber *contact.Subscriber, seen contact.Snapshot) error {
	finding, err := r.contacts.Compare(ctx, subscriber, seen, r.dryRun)
	if err != nil || finding == contact.InStep || r.found[subscriber.ID] {
		return err
	}
	switch finding {
	case contact.LeftAtResend:
		r.place.Report.LeftAtResend++
	case contact.Drifted:
		r.place.Report.Drifted++
	case contact.NotWritten:
		r.place.Report.Owed++
	}
	if r.found == nil {
		r.found = map[uuid.UUID]bool{}
	}
	if finding != contact.NotWritten { // that one is of the last stage only
		r.found[subscriber.ID] = true
	}
	if r.OnFinding != nil {
		r.OnFinding(subscriber.ID)
	}
	return nil
}
