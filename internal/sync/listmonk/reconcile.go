package listmonk

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

// Report is what a reconciliation has seen.
type Report struct {
	AtListmonk  int `json:"subscribers_at_listmonk"`
	Subscribers int `json:"subscribers"`

	Left       int `json:"left_at_listmonk"`
	Drifted    int `json:"opt_outs_drifted"`
	NotWritten int `json:"not_yet_written"`
	// UnknownMembers are mailed by our lists but not in their ledger. They are left alone.
	UnknownMembers int `json:"list_members_not_in_ledger"`
	// MissingMembers are confirmed, and were taken off their list at listmonk. They are left alone too.
	MissingMembers int `json:"confirmed_not_on_list"`
	// Leftovers are subscribers of erased people.
	Leftovers int `json:"erased_still_at_listmonk"`

	Faults []string `json:"faults"`
}

// Reconciliation compares everybody: first the ledger's subscribers, then listmonk's. It only reads from listmonk.
// It takes minutes at most, so one that is cut off starts anew.
type Reconciliation struct {
	*Syncer
	dryRun bool
	report Report

	afterSubscriber uuid.UUID
	walkedLedger    bool
	afterRemote     int
	finished        bool

	// OnFinding, if set, is called with the job that mends each difference.
	OnFinding func(job uuid.UUID)
}

// Reconcile begins a reconciliation. A dry run queues no job.
func (s *Syncer) Reconcile(dryRun bool) *Reconciliation {
	return &Reconciliation{Syncer: s, dryRun: dryRun}
}

// Finished reports whether all has been seen.
func (r *Reconciliation) Finished() bool { return r.finished }

// Report is what has been seen so far.
func (r *Reconciliation) Report() Report { return r.report }

// Advance does one page. After a failure it can be called again.
func (r *Reconciliation) Advance(ctx context.Context) *outbox.Failure {
	targets, failure := r.catalog.checked(ctx)
	if failure != nil {
		return failure
	}
	r.report.Faults = append([]string{}, targets.Faults()...)
	before := r.report
	if r.walkedLedger {
		failure = r.listRemote(ctx, targets)
	} else {
		failure = r.walkLedger(ctx, targets)
	}
	if failure != nil { // The page is counted when it is done again.
		r.report = before
	}
	return failure
}

func (r *Reconciliation) walkLedger(ctx context.Context, targets member.Targets) *outbox.Failure {
	page := store.Page{After: r.afterSubscriber, Limit: txn.BulkSize}
	listed, err := r.members.Store.Subscribers(ctx, store.SubscriberFilter{}, page)
	if err != nil || len(listed) == 0 {
		r.walkedLedger = err == nil
		return sync.OwnFailure(err)
	}
	managed, err := r.members.read(ctx, listed...)
	if err != nil {
		return sync.OwnFailure(err)
	}
	managed = slices.DeleteFunc(managed, func(s *member.Subscriber) bool { return !targets.Manages(s) })
	addresses := make([]address.Address, len(managed))
	for i, s := range managed {
		addresses[i] = s.Address
	}
	seen, failure := r.find(ctx, addresses...)
	if failure != nil {
		return failure
	}
	var findings []finding
	for _, s := range managed {
		difference := targets.Compare(s, seen[s.Address.Key], r.members.Commits.Now())
		r.report.count(difference, targets.IsMissing(s, seen[s.Address.Key]))
		if difference != member.None {
			findings = append(findings, finding{s.Address, difference})
		}
	}
	if !r.dryRun {
		jobs, err := r.members.queueFindings(ctx, targets, findings)
		if err != nil {
			return sync.OwnFailure(err)
		}
		r.announce(jobs...)
	}
	r.afterSubscriber = listed[len(listed)-1].ID
	return nil
}

func (report *Report) count(difference member.Difference, isMissing bool) {
	report.Subscribers++
	switch {
	case difference == member.Left:
		report.Left++
	case difference == member.Drifted:
		report.Drifted++
	case difference == member.NotWritten:
		report.NotWritten++
	case isMissing:
		report.MissingMembers++
	}
}

func (r *Reconciliation) announce(jobs ...uuid.UUID) {
	for _, job := range jobs {
		if r.OnFinding != nil {
			r.OnFinding(job)
		}
	}
}

func (r *Reconciliation) listRemote(ctx context.Context, targets member.Targets) *outbox.Failure {
	page, failure := r.client.Page(ctx, listmonk.Everyone, r.afterRemote)
	if failure != nil || len(page) == 0 {
		r.finished = failure == nil
		return failure
	}
	known, err := r.members.subscribersOf(ctx, page)
	if err != nil {
		return sync.OwnFailure(err)
	}
	unmanaged := map[string]listmonk.Subscriber{}
	for _, each := range page {
		key := addressOf(each).Key
		r.report.AtListmonk++
		if targets.IsUnknown(known[key], remoteOf(each)) {
			r.report.UnknownMembers++
		}
		if key != "" && !targets.Manages(known[key]) {
			unmanaged[r.members.Keys.Fingerprint(key)] = each
		}
	}
	if err := r.eraseLeftovers(ctx, unmanaged); err != nil {
		return sync.OwnFailure(err)
	}
	r.afterRemote = page[len(page)-1].ID
	return nil
}

// eraseLeftovers deletes those, given by fingerprint, who were erased here after they were made at listmonk.
// That happens if no list was synced at the time, or if listmonk has been restored from a backup.
func (r *Reconciliation) eraseLeftovers(ctx context.Context, unmanaged map[string]listmonk.Subscriber) error {
	erasures, err := r.members.Store.ErasuresOf(ctx, slices.Collect(maps.Keys(unmanaged)))
	if err != nil {
		return err
	}
	for _, erased := range erasures {
		leftover, found := unmanaged[erased.Fingerprint]
		if !found || !erased.ErasedAt.After(leftover.CreatedAt) {
			continue
		}
		delete(unmanaged, erased.Fingerprint)
		r.report.Leftovers++
		if r.dryRun {
			continue
		}
		job, of := erasureJobID(erased.Fingerprint), addressOf(leftover)
		err := r.members.Commits.Do(ctx, txn.Join(txn.Consent(of), txn.Jobs(job)), func(tx *txn.Tx) {
			hasComeBack := tx.Subscriber(of.Key) != nil && r.members.Targets().Manages(open(tx, tx.Subscriber(of.Key)))
			if !hasComeBack && tx.Job(job) == nil {
				r.members.queueErasure(tx, job, erasure{AddressKey: of.Key})
			}
		})
		if err != nil {
			return err
		}
		r.announce(job)
	}
	return nil
}
