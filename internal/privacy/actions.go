package privacy

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// RecordAction notes what an operator is about to do, and to whom if subscriberID is not zero. What must name no address.
func (s *Records) RecordAction(ctx context.Context, key *access.Key, what string, subscriberID uuid.UUID) error {
	id := store.NewID()
	return s.Commits.Do(ctx, txn.Scope{}, func(tx *txn.Tx) {
		tx.AddAction(store.Action{
			ID: id, KeyName: key.Name, What: input.Label(what), SubscriberID: subscriberID, OccurredAt: tx.Now,
		})
	})
}

// Actions are newest first. With a zero ID they are anybody's.
func (s *Records) Actions(ctx context.Context, subscriberID uuid.UUID, limit int) ([]*store.Action, error) {
	return s.Store.Actions(ctx, subscriberID, limit)
}
