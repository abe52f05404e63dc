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
	return newLink(a, subscriber, now), nil
}

func newLink(a *attempt.Attempt, subscriber *consent.Subscriber, now time.Time) *Link {
	standing := subscriber.StandingOf(a, now) // first, since it ages the attempt
	return &Link{*a, standing, subscriber.Covered(a)}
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
