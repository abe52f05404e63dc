package listmonk

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// pollEvery leaves room for a failed poll within the minute that an unsubscribe may take to come back.
	pollEvery = 15 * time.Second
	// pollOverlap covers a change that listmonk dated before the last poll, and committed after it.
	pollOverlap = 30 * time.Second
	// reconcileEvery bounds how long a change goes unseen that leaves no trace, such as a subscription confirmed by hand.
	reconcileEvery = time.Hour

	pollEntry = "listmonk poll"
)

var pollJobID = uuid.NewSHA1(uuid.Nil, []byte(store.ListmonkPollJob))

// pollState is what the last poll saw. It is stored as JSON.
type pollState struct {
	PolledAt time.Time `json:"polled_at,omitzero"`
	// Targets shows whether the lists have changed since, here or at listmonk.
	Targets string `json:"targets"`
	// Checksum is that of all who are listmonk.BlockedOrBounced.
	Checksum int64 `json:"checksum"`
	// Count is how many subscribers there were, up to LastID.
	Count  int `json:"count"`
	LastID int `json:"last_id"`
	// ReconciledAt is when the last reconciliation began, or zero if one is due.
	ReconciledAt time.Time `json:"reconciled_at,omitzero"`
}

// poller runs the one job that polls and reconciles, so that one replica does it and another goes on if that dies.
type poller struct {
	*Syncer
	state pollState
	// mustReconcile is set at the start, as a list may have been out of the sync meanwhile.
	mustReconcile bool
	// reconciliation is the one under way, or nil. It goes on in the next run if this one fails.
	reconciliation *Reconciliation
	// began and ended are the times of this process's last reconciliation.
	began, ended time.Time
}

// Poll asks listmonk what has changed, and reconciles when that is due, until ctx ends.
func (s *Syncer) Poll(ctx context.Context) {
	for {
		err := s.members.Commits.Do(ctx, txn.Jobs(pollJobID), queuePoll)
		if err == nil || ctx.Err() != nil {
			break
		}
		s.log.Error("scheduling the poll of listmonk failed", "error", err)
		outbox.Sleep(ctx, time.Second)
	}
	p := &poller{Syncer: s, mustReconcile: true}
	worker := s.worker(sync.Source(store.ListmonkPollJob, func(job *store.Job) outbox.Task {
		return outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			// It writes nothing to listmonk, so it needs no grace.
			Run:    func(context.Context) outbox.Outcome { return p.run(ctx) },
			Settle: func(ctx context.Context, outcome outbox.Outcome) error { return p.settle(ctx, job, outcome) },
		}
	}))
	worker.Running, worker.InHand = 1, 1 // Runs share the poller.
	worker.Run(ctx)
}

func queuePoll(tx *txn.Tx) {
	if job := tx.Job(pollJobID); job == nil {
		tx.QueueJob(store.NewJob(pollJobID, store.ListmonkPollJob, tx.Now))
	} else if job.Lease == uuid.Nil {
		sync.RunAgainAt(job, tx.Now)
	}
}

func (p *poller) run(ctx context.Context) outbox.Outcome {
	failure := p.pollAndReconcile(ctx)
	if ctx.Err() != nil {
		return outbox.Outcome{Untried: true}
	}
	if failure != nil {
		p.log.Warn("reading unsubscribes from listmonk failed", "problem", failure.Reason)
		// Any other verdict could put the next try off for minutes.
		failure.Verdict = outbox.Unavailable
	}
	return outbox.Outcome{Failure: failure}
}

// pollAndReconcile keeps polling during a reconciliation, so that a long one delays no unsubscribe.
func (p *poller) pollAndReconcile(ctx context.Context) *outbox.Failure {
	p.state = pollState{}
	err := p.members.Commits.LoadEntry(ctx, pollEntry, &p.state)
	// A damaged entry makes a reconciliation due, which replaces what is lost.
	if _, damaged := errors.AsType[*store.DamagedError](err); err != nil && !damaged {
		return sync.OwnFailure(err)
	}
	failure := p.poll(ctx)
	if failure == nil && p.reconciliation == nil && p.isReconciliationDue() {
		p.reconciliation, p.mustReconcile, p.began = p.Reconcile(false), false, time.Now()
		p.state.ReconciledAt = p.members.Commits.Now()
		failure = sync.OwnFailure(p.members.Commits.SaveEntry(ctx, pollEntry, p.state))
	}
	for failure == nil && p.reconciliation != nil {
		switch {
		case p.reconciliation.Finished():
			p.logReport(p.reconciliation.Report())
			p.reconciliation, p.ended = nil, time.Now()
		case p.members.Commits.Now().Sub(p.state.PolledAt) >= pollEvery:
			failure = p.poll(ctx)
		default:
			failure = p.reconciliation.Advance(ctx)
		}
	}
	return failure
}

func (p *poller) isReconciliationDue() bool {
	// Where subscribers are deleted all day, reconciling takes at most a fifth of the time.
	if time.Since(p.ended) < min(4*p.ended.Sub(p.began), reconcileEvery) {
		return false
	}
	now := p.members.Commits.Now()
	return p.mustReconcile || now.Sub(p.state.ReconciledAt) >= reconcileEvery || consent.IsFuture(p.state.ReconciledAt, now)
}

func (p *poller) poll(ctx context.Context) *outbox.Failure {
	next := p.state
	next.PolledAt = p.members.Commits.Now()
	targets, failure := p.catalog.read(ctx)
	if failure != nil {
		return failure
	}
	since := next.PolledAt.Sub(p.state.PolledAt)
	next.Targets = fmt.Sprint(targets)
	if next.Targets != p.state.Targets || since < 0 { // The second means that our clock has been set back.
		next.ReconciledAt, since = time.Time{}, pollEvery
	}
	if _, failure = p.compareAll(ctx, targets, listmonk.ChangedWithin(since+pollOverlap)); failure != nil {
		return failure
	}
	unchanged, failure := p.client.HasChecksum(ctx, next.Checksum)
	if failure == nil && !unchanged {
		next.Checksum, failure = p.compareAll(ctx, targets, listmonk.BlockedOrBounced)
	}
	if failure == nil {
		failure = p.noticeDeletions(ctx, &next)
	}
	if failure != nil {
		return failure
	}
	p.state = next
	return sync.OwnFailure(p.members.Commits.SaveEntry(ctx, pollEntry, next))
}

// compareAll queues a sync for each of a filter's subscribers who differs from the ledger.
func (p *poller) compareAll(
	ctx context.Context, targets member.Targets, filter listmonk.Filter,
) (checksum int64, _ *outbox.Failure) {
	for after := 0; ; {
		page, failure := p.client.Page(ctx, filter, after)
		if failure != nil || len(page) == 0 {
			return checksum, failure
		}
		known, err := p.members.subscribersOf(ctx, page)
		if err != nil {
			return 0, sync.OwnFailure(err)
		}
		var findings []finding
		for _, each := range page {
			checksum, after = checksum+each.Checksum(), each.ID
			s := known[addressOf(each).Key]
			if !targets.Manages(s) {
				continue
			}
			difference := targets.Compare(s, member.Snapshot{remoteOf(each)}, p.members.Commits.Now())
			if difference != member.None {
				findings = append(findings, finding{s.Address, difference})
			}
		}
		_, err = p.members.queueFindings(ctx, targets, findings)
		if err != nil || len(page) < listmonk.PageSize {
			return checksum, sync.OwnFailure(err)
		}
	}
}

// noticeDeletions makes a reconciliation due if listmonk has lost a subscriber, since only that can tell whom.
func (p *poller) noticeDeletions(ctx context.Context, next *pollState) (failure *outbox.Failure) {
	// The new count comes first, so that a deletion between the two requests is noticed twice rather than missed.
	if next.Count, next.LastID, failure = p.client.Count(ctx, math.MaxInt32); failure != nil {
		return failure
	}
	remaining, _, failure := p.client.Count(ctx, p.state.LastID)
	// IDs are given in order, so a gap among the new ones is somebody who came and went.
	hasGap := next.Count-remaining < next.LastID-p.state.LastID
	if remaining < p.state.Count || hasGap {
		next.ReconciledAt = time.Time{}
	}
	return failure
}

func (p *poller) logReport(report Report) {
	p.log.Info("reconciled with listmonk", "subscribers_at_listmonk", report.AtListmonk, "subscribers", report.Subscribers,
		"left_at_listmonk", report.Left, "opt_outs_drifted", report.Drifted, "not_yet_written", report.NotWritten,
		"list_members_not_in_ledger", report.UnknownMembers, "confirmed_not_on_list", report.MissingMembers,
		"erased_still_at_listmonk", report.Leftovers)
	for _, fault := range report.Faults {
		p.log.Error("sync with listmonk is blocked by a setting", "problem", fault)
	}
}

func (p *poller) settle(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	sync.CountFailure(p.members.Observe, outcome)
	return p.members.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
		if job := tx.LeasedJob(claimed); job != nil && outcome.Succeeded() {
			sync.RunAgainAt(job, tx.Now.Add(pollEvery))
		} else if job != nil {
			outbox.Release(job, outcome, tx.Now)
		}
	})
}
