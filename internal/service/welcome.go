package service

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// WelcomeJob greets the subscriber that is its subject. Its payload is the list's key.
const WelcomeJob store.JobKind = "welcome"

// welcomeLife is how late a welcome is still one.
const welcomeLife = 3 * day

// queueWelcomes follows a confirmation, and only that: an import sends no mail.
func (s *Service) queueWelcomes(st *state, optIns []consent.Event) {
	for _, optIn := range optIns {
		if list := s.list(optIn.List); list != nil && list.Welcomes && !isTestID(optIn.SubscriberID) {
			st.queue(&store.Job{
				ID: newID(), Kind: WelcomeJob, SubjectID: optIn.SubscriberID, Payload: []byte(optIn.List),
				CreatedAt: st.Now, State: store.Ready, RunAt: st.Now,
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
func (s *Service) DueWelcome(ctx context.Context, job *store.Job) (*Welcome, *outbox.Failure) {
	subscriber, err := s.store.SubscriberByID(ctx, job.SubjectID)
	switch {
	case unlessNotFound(err) != nil:
		return nil, &outbox.Failure{Verdict: outbox.Deferred, Reason: "reading the subscriber failed: " + err.Error()}
	case s.whyNoWelcome(job, subscriber) != "":
		return nil, nil
	case s.Now().Sub(job.CreatedAt) > welcomeLife:
		return nil, &outbox.Failure{Verdict: outbox.Broken, Reason: withLastProblem("it could not be sent within three days", job)}
	}
	key := string(job.Payload)
	return &Welcome{subscriber, key, s.list(key).in(subscriber.Locale).Name, s.UnsubscribePath(subscriber, key)}, nil
}

// whyNoWelcome is empty while a welcome is still wanted. The subscriber may be nil.
func (s *Service) whyNoWelcome(job *store.Job, subscriber *consent.Subscriber) NotSent {
	key := string(job.Payload)
	switch list := s.list(key); {
	case subscriber == nil:
		return notSentErased
	case list == nil || !list.Welcomes:
		return notSentNoWelcome
	case subscriber.Suppressed != "":
		return notSentSuppressed
	case s.settings.Blocked.Blocks(subscriber.Address):
		return notSentBlocked
	case subscriber.EligibilityFor(key) != consent.Eligible:
		return notSentLeft
	case subscriber.Subscription(key).ConfirmedAfter(job.CreatedAt): // They left and came back, to a welcome of its own.
		return notSentReplaced
	}
	return ""
}

// SettleWelcome stores how a welcome fared.
func (s *Service) SettleWelcome(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	if outcome.Failure != nil {
		s.log.WarnContext(ctx, "welcome not sent", "event_id", claimed.ID.String(), "problem", outcome.Failure.Reason)
	}
	return s.settleJob(ctx, claimed, outcome, func(st *state, job *store.Job) {
		mayBeMended := outcome.Is(outbox.Paused) || outcome.Failure.About == outbox.AboutUnknown
		if mayBeMended && !outcome.Unasked && !job.InDoubt && !job.IsDead() {
			st.renewWelcome(job)
		}
	})
}

// renewWelcome gives a welcome a new ID, which is its key at Resend. Under the old one,
// Resend may repeat a refusal for a day, or refuse the bytes of mended settings.
func (st *state) renewWelcome(job *store.Job) *store.Job {
	again := *job
	again.ID = newID()
	st.finish(job.ID)
	st.Jobs[again.ID] = &again
	return &again
}
