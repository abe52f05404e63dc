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

// DueWelcome opens a claimed job, just before it is sent. It is nil if the mail
// should not go: the reader has left since, or it is too late, or it might go twice.
func (s *Service) DueWelcome(ctx context.Context, job *store.Job) (*Welcome, error) {
	subscriber, err := s.store.SubscriberByID(ctx, job.SubjectID)
	if err != nil {
		return nil, unlessNotFound(err)
	}
	key := string(job.Payload)
	switch list, age := s.list(key), s.Now().Sub(job.CreatedAt); {
	case list == nil || !list.Welcomes:
	case age > welcomeLife || job.InDoubt && age > batchKeyLife:
	case subscriber.EligibilityFor(key) != consent.Eligible || s.settings.Blocked.Blocks(subscriber.Address):
	case subscriber.Subscription(key).ConfirmedAt.After(job.CreatedAt): // they left and came back, to a welcome of its own
	default:
		return &Welcome{subscriber, key, list.in(subscriber.Locale).Name, s.UnsubscribePath(subscriber, key)}, nil
	}
	return nil, nil
}

// SettleWelcome stores how a welcome fared.
func (s *Service) SettleWelcome(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	if outcome.Failure != nil {
		s.log.WarnContext(ctx, "welcome not sent", "event_id", claimed.ID.String(), "problem", outcome.Failure.Reason)
	}
	return s.settleJob(ctx, claimed, outcome, func(st *state, job *store.Job) {
		if outcome.Is(outbox.Refused) {
			st.finish(job.ID)
		} else if outcome.Is(outbox.Paused) && !job.InDoubt {
			// Its ID is its key at Resend, which may repeat the refusal for a day, or refuse the bytes of mended settings.
			again := *job
			again.ID = newID()
			st.finish(job.ID)
			st.Jobs[again.ID] = &again
		}
	})
}
