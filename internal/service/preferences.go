package service

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
)

// UnsubscribePath is where, under the origin, a reader leaves a list, or all lists if that is empty.
func (s *Service) UnsubscribePath(subscriber *consent.Subscriber, list string) string {
	return "/u/" + s.keys.SignUnsubscribe(subscriber.ID, list)
}

// OpenUnsubscribeLink returns whom a link is for, and its list. It is
// ErrNotFound if it is not ours; if its subscriber has been erased, that is nil.
func (s *Service) OpenUnsubscribeLink(ctx context.Context, signed string) (*consent.Subscriber, string, error) {
	id, list, err := s.keys.OpenUnsubscribe(signed)
	if err != nil {
		return nil, "", ErrNotFound
	}
	subscriber, err := s.store.SubscriberByID(ctx, id)
	return subscriber, list, unlessNotFound(err)
}
