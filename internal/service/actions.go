package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/store"
)

// RecordAction notes what an operator is about to do, and to whom if subscriberID is not zero. What must name no address.
func (s *Service) RecordAction(ctx context.Context, key *access.Key, what string, subscriberID uuid.UUID) error {
	id := newID()
	return s.commits.run(ctx, store.Scope{}, func(st *state) {
		st.Actions = append(st.Actions, store.Action{ID: id, KeyName: key.Name, What: label(what), SubscriberID: subscriberID, OccurredAt: st.Now})
	})
}

// Actions are newest first. With a zero ID they are anybody's.
func (s *Service) Actions(ctx context.Context, subscriberID uuid.UUID, limit int) ([]*store.Action, error) {
	return s.store.Actions(ctx, subscriberID, limit)
}
