package optin

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// Links opens and confirms the mailed links and codes of both flows.
type Links struct {
	*shared
	codeTime evenTime
}

// Link is an attempt, and what its link is good for now.
type Link struct {
	Attempt attempt.Attempt
	Status  consent.LinkStatus
	// Covered are the lists that a live link would subscribe to, or that a used one still subscribes to.
	Covered []attempt.Wording
	// Waiting are the keys of the lists that the address was signed up for and has not confirmed.
	Waiting []string
}

// ByToken looks at a mailed link and changes nothing. A token of one flow is unknown to the other.
func (s *Links) ByToken(ctx context.Context, flow attempt.Flow, token string) (*Link, error) {
	a, err := s.attempts.byToken(ctx, flow, token)
	if err != nil {
		return nil, err
	}
	return s.readLink(ctx, a)
}

// ByID is ByToken for a caller who has shown the token before.
func (s *Links) ByID(ctx context.Context, flow attempt.Flow, id uuid.UUID) (*Link, error) {
	a, err := s.attempts.byID(ctx, flow, id)
	if err != nil {
		return nil, err
	}
	return s.readLink(ctx, a)
}

func (s *Links) readLink(ctx context.Context, a *attempt.Attempt) (*Link, error) {
	now := s.Commits.Now()
	var subscriber *consent.Subscriber
	var err error
	a.Age(now)
	switch {
	case a.Flow == attempt.Newsletter && (a.Status != attempt.Pending || len(a.Lists) > 1):
		subscriber, err = s.Store.SubscriberByAddress(ctx, a.Address)
	case a.Flow == attempt.Verification && len(a.Lists) > 0:
		subscriber, err = s.Store.SubscriberByAddress(ctx, a.Address)
		err = store.UnlessNotFound(err)
	}
	if err != nil {
		return nil, err
	}
	link := newLink(a, subscriber, now)
	if a.Flow == attempt.Verification && a.Status == attempt.Expired {
		// IDs are in the order of time, so these are the user's next attempts.
		later, err := s.Store.AttemptsOfUser(ctx, a.UserID, store.Page{After: a.ID, Limit: 100})
		if err != nil {
			return nil, err
		}
		link.Status = consent.StatusOfUnusedVerification(a, later)
	}
	return link, nil
}

func newLink(a *attempt.Attempt, subscriber *consent.Subscriber, now time.Time) *Link {
	status := subscriber.LinkStatusOf(a, now) // This comes first, because it may expire the attempt.
	return &Link{*a, status, subscriber.Covered(a), subscriber.Waiting()}
}

// beingSent reports whether the attempt's mail may have arrived although the attempt does not show it yet.
// Either a worker is sending it, or a crash or another person's erasure has left its outcome unknown.
func (s *Links) beingSent(ctx context.Context, a *attempt.Attempt) (bool, error) {
	if !a.Mail.HandedOverAt.IsZero() {
		return false, nil
	}
	job, err := s.Store.Job(ctx, a.Mail.EventID)
	if err == nil && job.State == store.Batched && !job.OutcomeUnknown {
		job, err = s.Store.Job(ctx, job.BatchID)
	}
	if errors.Is(err, store.ErrNotFound) {
		return false, nil // The job has finished, which the transaction will see.
	}
	return err == nil && (job.Lease != uuid.Nil || job.OutcomeUnknown), err
}

// CountShown counts that a link's confirmation page was shown.
func (s *Links) CountShown(link *Link) {
	if isCounted(link.Attempt.Address) {
		s.Observe(funnel.Of(&link.Attempt, funnel.PageShown, ""))
	}
}
