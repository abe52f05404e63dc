package service

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Link is an attempt, and what its link is good for now.
type Link struct {
	Attempt  attempt.Attempt
	Standing consent.Standing
	// Covered: see consent.Subscriber.Covered.
	Covered []attempt.Wording
	// Waiting are the keys of the lists that the address was signed up for and has not confirmed.
	Waiting []string
}

// LinkByToken looks at a mailed link and changes nothing. A token of one flow is unknown to the other.
func (s *Service) LinkByToken(ctx context.Context, flow attempt.Flow, token string) (*Link, error) {
	a, err := s.attemptByToken(ctx, flow, token)
	if err != nil {
		return nil, err
	}
	return s.readLink(ctx, a)
}

// LinkByID is LinkByToken for a caller who has shown the token before.
func (s *Service) LinkByID(ctx context.Context, flow attempt.Flow, id uuid.UUID) (*Link, error) {
	a, err := s.attemptByID(ctx, flow, id)
	if err != nil {
		return nil, err
	}
	return s.readLink(ctx, a)
}

func (s *Service) readLink(ctx context.Context, a *attempt.Attempt) (*Link, error) {
	now := s.store.Now()
	var subscriber *consent.Subscriber
	var err error
	switch a.Age(now); {
	case a.Flow == attempt.Newsletter && (a.Status != attempt.Pending || len(a.Lists) > 1):
		subscriber, err = s.store.SubscriberByAddress(ctx, a.Address)
	case a.Flow == attempt.Verification && len(a.Lists) > 0:
		subscriber, err = s.store.SubscriberByAddress(ctx, a.Address)
		err = unlessNotFound(err)
	}
	if err != nil {
		return nil, err
	}
	link := newLink(a, subscriber, now)
	if a.Flow == attempt.Verification && a.Status == attempt.Expired {
		// IDs are in the order of time, so these are the user's next attempts.
		later, err := s.store.AttemptsOfUser(ctx, a.UserID, Page{After: a.ID, Limit: 100})
		if err != nil {
			return nil, err
		}
		link.Standing = consent.StandingOfUnusedVerification(a, later)
	}
	return link, nil
}

func newLink(a *attempt.Attempt, subscriber *consent.Subscriber, now time.Time) *Link {
	standing := subscriber.StandingOf(a, now) // first, since it ages the attempt
	return &Link{*a, standing, subscriber.Covered(a), subscriber.Waiting()}
}

// beingSent reports whether a sender has the attempt's mail in hand, and so may
// have delivered it before that could be stored.
func (s *Service) beingSent(ctx context.Context, a *attempt.Attempt) (bool, error) {
	if !a.Mail.HandedOverAt.IsZero() {
		return false, nil
	}
	job, err := s.store.Job(ctx, a.Mail.EventID)
	if err == nil && job.State == store.Batched {
		job, err = s.store.Job(ctx, job.BatchID)
	}
	if errors.Is(err, ErrNotFound) {
		return false, nil // it has been settled, which the transaction will see
	}
	return err == nil && job.Lease != uuid.Nil, err
}
