package projection

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/service"
)

// subscribersPerPage take a request each, and the place is saved after each page.
const subscribersPerPage = 25

// Report is what a reconciliation has seen.
type Report struct {
	Contacts    int `json:"contacts"`
	Unmanaged   int `json:"contacts_not_managed"`
	Subscribers int `json:"subscribers"`

	LeftAtResend int `json:"left_at_resend"`
	Drifted      int `json:"opt_outs_drifted"`
	Owed         int `json:"not_yet_written"`
	// UnknownMembers are in our segments with no word in the ledger. They are left alone.
	UnknownMembers int `json:"segment_members_not_in_ledger"`
	// MissingMembers are confirmed, and were taken out of their segment at Resend. That is targeting, so it stands.
	MissingMembers int `json:"confirmed_not_in_segment"`
	// Leftovers are contacts of erased people.
	Leftovers int `json:"erased_still_at_resend"`

	Faults []string `json:"faults"`
}

// place is where a reconciliation has got to. It is stored as JSON.
type place struct {
	// Targets tells whether the settings have changed since.
	Targets string `json:"targets"`
	// Stage 0 lists the team's contacts, each next one a segment's, and the last walks the ledger.
	Stage int    `json:"stage"`
	After string `json:"after"`
	// MembersListed and MembersExpected count confirmed readers in their segments, at Resend and in the ledger.
	MembersListed   int       `json:"members_listed"`
	MembersExpected int       `json:"members_expected"`
	StartedAt       time.Time `json:"started_at"`
	Report          Report    `json:"report"`
	FinishedAt      time.Time `json:"finished_at,omitzero"`
}

// Reconciliation only reads from Resend. What it finds, the subscribers' own sync jobs mend.
type Reconciliation struct {
	*Projection
	// mark is the name that its place is saved under. A dry run saves nothing.
	mark   string
	dryRun bool
	place  place
	// found keeps a subscriber from being counted in several stages.
	found map[uuid.UUID]bool
	// OnFinding, if set, hears of the job that mends each difference.
	OnFinding func(job uuid.UUID)
}

// Reconcile goes on from where the last one of this name stopped, or starts anew if that one finished.
func (p *Projection) Reconcile(ctx context.Context, name string, dryRun bool) (*Reconciliation, error) {
	r := &Reconciliation{Projection: p, mark: "reconcile " + name, dryRun: dryRun}
	err := r.load(ctx)
	if r.Finished() {
		r.restart()
	}
	return r, err
}

func (r *Reconciliation) load(ctx context.Context) (err error) {
	if r.place = (place{}); !r.dryRun {
		err = r.service.LoadMark(ctx, r.mark, &r.place)
	}
	if r.place.Targets != fmt.Sprint(r.service.Targets()) {
		r.restart()
	}
	return err
}

func (r *Reconciliation) restart() {
	r.place, r.found = place{Targets: fmt.Sprint(r.service.Targets()), StartedAt: r.service.Now()}, nil
}

// Finished reports whether all has been seen.
func (r *Reconciliation) Finished() bool { return !r.place.FinishedAt.IsZero() }

// Report is what has been seen so far.
func (r *Reconciliation) Report() Report { return r.place.Report }

// Advance does one page and saves its place. After a failure it can be called again.
func (r *Reconciliation) Advance(ctx context.Context) *outbox.Failure {
	targets, failure := r.catalog.checked(ctx)
	if failure != nil {
		return failure
	}
	listings := []string{""}
	for _, target := range targets {
		if !slices.Contains(listings, target.Segment) {
			listings = append(listings, target.Segment)
		}
	}
	r.place.Report.Faults = append([]string{}, faults(targets)...)
	if r.place.Stage < len(listings) {
		failure = r.listContacts(ctx, targets, listings[r.place.Stage])
	} else {
		failure = r.walkLedger(ctx, targets)
	}
	if failure != nil || r.dryRun {
		return failure
	}
	return ownFailure(r.service.SaveMark(ctx, r.mark, r.place))
}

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
	managed, err := r.service.ManagedSubscribers(ctx, addresses)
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
			err = r.compare(ctx, subscriber, contact.Sighting{ContactID: listed[i].ID, Flagged: listed[i].Unsubscribed, Segment: segment})
		}
	}
	return err
}

func (r *Reconciliation) compareUnmanaged(ctx context.Context, of address.Address, seen resend.Contact) error {
	job, err := r.service.EraseLeftover(ctx, of, seen.ID, seen.CreatedAt, r.dryRun)
	if job == uuid.Nil {
		r.place.Report.Unmanaged++
	} else if r.place.Report.Leftovers++; r.OnFinding != nil {
		r.OnFinding(job)
	}
	return err
}

func (r *Reconciliation) walkLedger(ctx context.Context, targets contact.Targets) *outbox.Failure {
	after, _ := uuid.Parse(r.place.After) // zero at the start
	subscribers, err := r.service.Subscribers(ctx, "", "", service.Page{After: after, Limit: subscribersPerPage})
	if err != nil {
		return ownFailure(err)
	}
	if len(subscribers) == 0 {
		r.place.FinishedAt, r.place.Report.MissingMembers = r.service.Now(), max(r.place.MembersExpected-r.place.MembersListed, 0)
	}
	for _, subscriber := range subscribers {
		if contact.IsManaged(subscriber) {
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
func (r *Reconciliation) lookAt(ctx context.Context, targets contact.Targets, subscriber *consent.Subscriber) *outbox.Failure {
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
		if err := r.compare(ctx, subscriber, contact.Sighting{OptedIn: other.OptedIn}); err != nil {
			return ownFailure(err)
		}
	}
	return nil
}

// readTopics reads what no listing shows, and so also finds a contact deleted.
func (r *Reconciliation) readTopics(ctx context.Context, targets contact.Targets, id string) (seen contact.Sighting, failure *outbox.Failure) {
	if id == "" || len(faults(targets)) == len(targets) {
		return seen, nil
	}
	failure = once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) *outbox.Failure {
		optedIn, found, failure := turn.ContactTopics(ctx, id)
		seen = contact.Sighting{OptedIn: optedIn, Gone: !found}
		return failure
	})
	return seen, failure
}

func (r *Reconciliation) compare(ctx context.Context, subscriber *consent.Subscriber, seen contact.Sighting) error {
	finding, err := r.service.Compare(ctx, subscriber, seen, r.dryRun)
	if err != nil || finding == contact.InStep || r.found[subscriber.ID] {
		return err
	}
	switch finding {
	case contact.LeftAtResend:
		r.place.Report.LeftAtResend++
	case contact.Drifted:
		r.place.Report.Drifted++
	case contact.Owed:
		r.place.Report.Owed++
	}
	if r.found == nil {
		r.found = map[uuid.UUID]bool{}
	}
	if finding != contact.Owed { // that one is of the last stage only
		r.found[subscriber.ID] = true
	}
	if r.OnFinding != nil {
		r.OnFinding(subscriber.ID)
	}
	return nil
}
