package delivery

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// welcomeLife is how late a welcome is still one.
const welcomeLife = 3 * 24 * time.Hour

// QueueWelcomes is a hook that follows each confirmation. An import is none, and so sends no mail.
func (s *Jobs) QueueWelcomes(changes *txn.Changes) {
	for _, line := range changes.Ledger {
		if line.Action != consent.OptIn {
			continue
		}
		if list := s.Lists.Get(line.List); list != nil && list.Welcomes {
			changes.Tx.QueueJob(&store.Job{
				ID: store.NewID(), Kind: store.WelcomeJob, SubjectID: line.SubscriberID, Payload: []byte(line.List),
				CreatedAt: changes.Tx.Now, State: store.Ready, RunAt: changes.Tx.Now,
			})
		}
	}
}

// Welcome is a welcome mail that should be sent now.
type Welcome struct {
	Subscriber      *consent.Subscriber
	List, ListName  string
	UnsubscribePath string
}

// DueWelcome opens a claimed job, just before it is sent. With neither result, the welcome is no longer wanted.
// One that may have gone already is due again, as a second copy is better than none.
func (s *Jobs) DueWelcome(ctx context.Context, job *store.Job) (*Welcome, *outbox.Failure) {
	subscriber, err := s.Store.SubscriberByID(ctx, job.SubjectID)
	switch {
	case store.UnlessNotFound(err) != nil:
		return nil, &outbox.Failure{Verdict: outbox.Deferred, Reason: "reading the subscriber failed: " + err.Error()}
	case s.whyNoWelcome(job, subscriber) != "":
		return nil, nil
	case s.Commits.Now().Sub(job.CreatedAt) > welcomeLife:
		return nil, &outbox.Failure{Verdict: outbox.Broken, Reason: withLastProblem("it could not be sent within three days", job)}
	}
	key := string(job.Payload)
	return &Welcome{subscriber, key, s.Lists.Get(key).In(subscriber.Locale).Name, s.Subscribers.UnsubscribePath(subscriber, key)}, nil
}

// whyNoWelcome is empty while a welcome is still wanted. The subscriber may be nil.
func (s *Jobs) whyNoWelcome(job *store.Job, subscriber *consent.Subscriber) NotSent {
	key := string(job.Payload)
	switch list := s.Lists.Get(key); {
	case subscriber == nil:
		return notSentErased
	case list == nil || !list.Welcomes:
		return notSentNoWelcome
	case subscriber.Suppressed != "":
		return notSentSuppressed
	case s.Blocked.Blocks(subscriber.Address):
		return notSentBlocked
	case subscriber.EligibilityFor(key) != consent.Eligible:
		return notSentLeft
	case subscriber.Subscription(key).ConfirmedAfter(job.CreatedAt): // They left and came back, to a welcome of its own.
		return notSentReplaced
	}
	return ""
}

// SettleWelcome stores how a welcome fared.
func (s *Jobs) SettleWelcome(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	if outcome.Failure != nil {
		s.Log.WarnContext(ctx, "welcome not sent", "event_id", claimed.ID.String(), "problem", outcome.Failure.Reason)
	}
	return s.Commits.SettleJob(ctx, claimed, outcome, func(tx *txn.Tx, job *store.Job) {
		mayBeMended := outcome.Is(outbox.Paused) || outcome.Failure.About == outbox.AboutUnknown
		if mayBeMended && !outcome.Unasked && !job.OutcomeUnknown && !job.IsDead() {
			renewWelcome(tx, job)
		}
	})
}

// renewWelcome gives a welcome a new ID, which is its key at Resend. Under the old one,
// Resend may repeat a refusal for a day, or refuse the bytes of mended settings.
func renewWelcome(tx *txn.Tx, job *store.Job) *store.Job {
	again := *job
	again.ID = store.NewID()
	tx.DeleteJob(job.ID)
	tx.QueueJob(&again)
	return &again
}
