package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// welcomeLife is how long after the confirmation a welcome is still worth sending.
const welcomeLife = 3 * 24 * time.Hour

// QueueWelcomes is a hook that queues a welcome for each confirmation. Imported subscribers get none,
// and nor do readers who only agree again.
func (s *Jobs) QueueWelcomes(changes *txn.Changes) {
	for _, line := range changes.Ledger {
		if line.Action != consent.OptIn {
			continue
		}
		if list := s.Lists.GetActive(line.List); list != nil && list.Welcomes() && !wasOnList(changes, line) {
			changes.Tx.QueueJob(&store.Job{
				ID: store.NewID(), Kind: store.WelcomeJob, SubjectID: line.SubscriberID, Payload: []byte(line.List),
				CreatedAt: changes.Tx.Now, State: store.Ready, RunAt: changes.Tx.Now,
			})
		}
	}
}

// wasOnList reports whether an opt-in is of a reader who had the list already, at this address or at the one it replaces.
func wasOnList(changes *txn.Changes, optIn consent.Event) bool {
	movedFrom := changes.Tx.Attempt(optIn.AttemptID).MovedFrom
	return slices.ContainsFunc(changes.Subscribers, func(before txn.SubscriberChange) bool {
		isSameReader := before.ID == optIn.SubscriberID || before.ID == movedFrom
		return isSameReader && slices.Contains(before.WasConfirmed, optIn.List)
	})
}

// dueWelcome is a welcome mail that should be sent now.
type dueWelcome struct {
	Subscriber      *consent.Subscriber
	List            *lists.List
	UnsubscribePath string
}

// openWelcome opens a claimed job, just before it is sent. It returns nil, nil if the welcome is no
// longer wanted. One that may have been sent already is sent again, as a second copy is better than none.
func (s *Jobs) openWelcome(ctx context.Context, job *store.Job) (*dueWelcome, *outbox.Failure) {
	subscriber, err := s.Store.SubscriberByID(ctx, job.SubjectID)
	switch {
	case store.UnlessNotFound(err) != nil:
		reason := "reading the subscriber failed: " + err.Error()
		return nil, &outbox.Failure{Verdict: outbox.Deferred, Reason: reason}
	case s.whyNoWelcome(job, subscriber) != "":
		return nil, nil
	case s.Commits.Now().Sub(job.CreatedAt) > welcomeLife:
		reason := withLastProblem("it could not be sent within three days", job)
		return nil, &outbox.Failure{Verdict: outbox.Broken, Reason: reason}
	}
	list := s.Lists.Get(string(job.Payload)) // A list that has had a welcome never goes away.
	return &dueWelcome{subscriber, list, s.Subscribers.UnsubscribePath(subscriber, list.Key)}, nil
}

// whyNoWelcome is empty while a welcome is still wanted. The subscriber may be nil.
func (s *Jobs) whyNoWelcome(job *store.Job, subscriber *consent.Subscriber) NotSent {
	key := string(job.Payload)
	switch list := s.Lists.GetActive(key); {
	case subscriber == nil:
		return notSentErased
	case list == nil || !list.Welcomes():
		return notSentNoWelcome
	case subscriber.Suppressed != "":
		return notSentSuppressed
	case s.Blocked.Blocks(subscriber.Address):
		return notSentBlocked
	case subscriber.EligibilityFor(key) != consent.Eligible:
		return notSentLeft
	case subscriber.Subscription(key).ReturnedAfter(job.CreatedAt):
		// They unsubscribed and confirmed again, which queued another welcome.
		return notSentReplaced
	}
	return ""
}

// settleSubscriberMail stores the outcome of a mail that has no attempt: a welcome or a data link.
func (s *Jobs) settleSubscriberMail(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	if outcome.Failure != nil {
		s.Log.WarnContext(ctx, string(claimed.Kind)+" not sent",
			"event_id", claimed.ID.String(), "problem", outcome.Failure.Reason)
	}
	if outcome.IsHardBounce() {
		if err := s.suppressSubscriber(ctx, claimed); err != nil {
			return err
		}
	}
	return s.Commits.SettleJob(ctx, claimed, outcome, func(tx *txn.Tx, job *store.Job) {
		mayBeFixed := outcome.Is(outbox.Paused) || outcome.Failure.About == outbox.AboutUnknown
		if mayBeFixed && !outcome.DecidedLocally && !job.OutcomeUnknown && !job.IsDead() {
			renewWelcome(tx, job)
		}
	})
}

// renewWelcome gives a welcome a new ID, which is its idempotency key at Resend. Under the old key,
// Resend may repeat a refusal for a day, or refuse a mail that corrected settings have changed.
func renewWelcome(tx *txn.Tx, job *store.Job) *store.Job {
	again := *job
	again.ID = store.NewID()
	tx.DeleteJob(job.ID)
	tx.QueueJob(&again)
	return &again
}
