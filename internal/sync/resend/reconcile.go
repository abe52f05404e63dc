package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/sync"
)

// subscribersPerPage is small because each takes a request, and progress is saved only after each page.
const subscribersPerPage = 25

// Report is what a reconciliation has seen.
type Report struct {
	Contacts    int `json:"contacts"`
	Unmanaged   int `json:"contacts_not_managed"`
	Subscribers int `json:"subscribers"`

	LeftAtResend int `json:"left_at_resend"`
	Drifted      int `json:"opt_outs_drifted"`
	NotWritten   int `json:"not_yet_written"`
	// UnknownMembers are in our segments but not in the ledger. They are left alone.
	UnknownMembers int `json:"segment_members_not_in_ledger"`
	// MissingMembers are confirmed, and were taken out of their segment at Resend.
	// That is the operator's targeting, so it is left alone.
	MissingMembers int `json:"confirmed_not_in_segment"`
	// Leftovers are contacts of erased people.
	Leftovers int `json:"erased_still_at_resend"`
	// Suppressed and Unsuppressed were put on Resend's suppression list, or taken off it, without our knowing.
	Suppressed   int `json:"suppressed_at_resend"`
	Unsuppressed int `json:"unsuppressed_at_resend"`

	Faults []string `json:"faults"`
}

// progress is where a reconciliation has got to. It is stored as JSON.
type progress struct {
	// Targets shows whether the settings have changed since.
	Targets string `json:"targets"`
	// Suppressions are read before the stages.
	Suppressions suppressionListing `json:"suppressions,omitzero"`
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

// Reconciliation only reads from Resend. The subscribers' own sync jobs mend what it finds.
type Reconciliation struct {
	*Syncer
	// entry is the name that its progress is saved under. A dry run saves nothing.
	entry    string
	dryRun   bool
	progress progress
	// readsLog is set until a command has read the event log. On schedule, the syncer follows it anyway.
	readsLog bool
	// found keeps a subscriber from being counted in several stages.
	found map[uuid.UUID]bool
	// OnFinding, if set, is called with the job that mends each difference.
	OnFinding func(job uuid.UUID)
}

// Reconcile goes on from where the last one of this name stopped, or starts anew if that one finished.
func (s *Syncer) Reconcile(ctx context.Context, name string, dryRun bool) (*Reconciliation, error) {
	r := &Reconciliation{Syncer: s, entry: "reconcile " + name, dryRun: dryRun}
	err := r.load(ctx)
	if r.Finished() {
		r.restart()
	}
	r.readsLog = !dryRun
	return r, err
}

func (r *Reconciliation) load(ctx context.Context) (err error) {
	r.progress = progress{}
	if !r.dryRun {
		err = r.contacts.Commits.LoadEntry(ctx, r.entry, &r.progress)
	}
	// A time in the future is from a clock that was fast, and would put the next one off.
	now := r.contacts.Commits.Now()
	misdated := consent.IsFuture(r.progress.StartedAt, now) || consent.IsFuture(r.progress.FinishedAt, now)
	if misdated || r.progress.Targets != r.targetsStamp() {
		r.restart()
	}
	return err
}

func (r *Reconciliation) restart() {
	r.progress, r.found = progress{Targets: r.targetsStamp(), StartedAt: r.contacts.Commits.Now()}, nil
}

// Finished reports whether all has been seen.
func (r *Reconciliation) Finished() bool { return !r.progress.FinishedAt.IsZero() }

// Report is what has been seen so far.
func (r *Reconciliation) Report() Report { return r.progress.Report }

// Advance does one page and saves its progress. After a failure it can be called again.
func (r *Reconciliation) Advance(ctx context.Context) *outbox.Failure {
	targets, failure := r.catalog.checked(ctx)
	if failure != nil {
		return failure
	}
	if r.readsLog {
		// The log also has the opt-outs that have been overwritten, which no read shows. The rest goes on without it.
		_ = newEventLog(r.Syncer).catchUp(ctx)
		r.readsLog = false
	}
	listings := []string{""}
	for _, target := range targets {
		if !slices.Contains(listings, target.Segment) {
			listings = append(listings, target.Segment)
		}
	}
	r.progress.Report.Faults = append([]string{}, faults(targets)...)
	switch {
	case !r.progress.Suppressions.Done:
		failure = r.listSuppressions(ctx)
	case r.progress.Stage < len(listings):
		failure = r.listContacts(ctx, targets, listings[r.progress.Stage])
	default:
		failure = r.walkLedger(ctx, targets)
	}
	if failure != nil || r.dryRun {
		return failure
	}
	return sync.OwnFailure(r.contacts.Commits.SaveEntry(ctx, r.entry, r.progress))
}

func (r *Reconciliation) noteFinding(job uuid.UUID) {
	if r.OnFinding != nil {
		r.OnFinding(job)
	}
}
