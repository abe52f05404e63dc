package invite

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// batch is a page of a run's audience, read without locks.
type batch struct {
	// due are those whom the run should reach.
	due    []consent.Invitee
	lastID uuid.UUID
	isLast bool
}

func (s *Invitations) readBatch(ctx context.Context, run *Run, page store.Page) (*batch, error) {
	listed, err := s.Store.Invitees(ctx, run.List, run.PolicyVersion, run.Kind.audience(), page)
	if err != nil || len(listed) == 0 {
		return &batch{lastID: page.After, isLast: true}, err
	}
	fingerprints := make([]string, len(listed))
	var openSignups []uuid.UUID
	for i, subscriber := range listed {
		fingerprints[i] = s.Keys.Fingerprint(subscriber.Address.Key)
		if subscription := subscriber.Subscription(run.List); subscription != nil && subscription.IsOpen() {
			openSignups = append(openSignups, subscription.OpenSignup)
		}
	}
	invitations, err := s.Store.InvitationsOf(ctx, fingerprints)
	if err != nil {
		return nil, err
	}
	earlier := map[string][]*consent.Invitation{}
	for _, invitation := range invitations {
		if invitation.List == run.List {
			earlier[invitation.Fingerprint] = append(earlier[invitation.Fingerprint], invitation)
		}
	}
	signups, err := s.Attempts.ByIDs(ctx, openSignups)
	if err != nil {
		return nil, err
	}

	b, now := &batch{lastID: listed[len(listed)-1].ID, isLast: len(listed) < page.Limit}, s.Commits.Now()
	for i, subscriber := range listed {
		invitee := consent.Invitee{
			Subscriber: subscriber, List: run.List, PolicyVersion: run.PolicyVersion,
			AttemptByID: func(id uuid.UUID) *attempt.Attempt { return signups[id] },
		}
		invitee.Recall(earlier[fingerprints[i]])
		if s.isDue(run, invitee, now) {
			b.due = append(b.due, invitee)
		}
	}
	return b, nil
}

func (s *Invitations) isDue(run *Run, invitee consent.Invitee, now time.Time) bool {
	if run.Kind == RemoveUnanswered {
		return invitee.HasNotAnswered(now)
	}
	return invitee.MayInvite(run.Kind.audience(), now) && !s.Blocked.Blocks(invitee.Address)
}

// commitBatch stores a batch's work together with the run's new position, so that a crash neither skips nor repeats anybody.
func (s *Invitations) commitBatch(ctx context.Context, read *Run, b *batch, reach reachFunc) error {
	scope := txn.Entries(runsEntry)
	for _, invitee := range b.due {
		if read.Kind == RemoveUnanswered {
			scope.Add(txn.Consent(invitee.Address))
		} else {
			scope.Add(txn.Subscriber(invitee.Address))
		}
	}
	return s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
		run := txn.Entry[runs](tx, runsEntry).unchanged(read)
		if run == nil {
			return
		}
		for _, invitee := range b.due {
			// The reader may have left, confirmed or been erased since the batch was read.
			invitee.Subscriber, invitee.AttemptByID = tx.Subscriber(invitee.Address.Key), tx.Attempt
			if invitee.Subscriber != nil && s.isDue(run, invitee, tx.Now) {
				run.Done++
				reach(tx, run, invitee.Subscriber)
			}
		}
		run.After, run.AtEnd, run.Reason = b.lastID, b.isLast, ""
		run.Revision++
	})
}

// reachFunc does a run's work for one reader.
type reachFunc func(*txn.Tx, *Run, *consent.Subscriber)

// unchanged returns the stored run, or nil if it has changed since it was read.
func (all runs) unchanged(read *Run) *Run {
	if run := all.find(read.List, read.Kind); run != nil && run.ID == read.ID && run.Revision == read.Revision {
		return run
	}
	return nil
}
