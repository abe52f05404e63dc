package optin

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// An erased or unknown address has no subscriber, and a bounce or complaint must not create one. The rules are applied to a
// stand-in, which is never stored, and only its suppression is kept, under the address's fingerprint.

// keptSuppression is nil for most addresses.
func (s *Subscribers) keptSuppression(tx *txn.Tx, of address.Address) *consent.KeptSuppression {
	if !tx.HasKeptSuppressions() { // This saves a signup the cost of the fingerprint.
		return nil
	}
	return tx.KeptSuppression(s.Keys.Fingerprint(of.Key))
}

// StandIn is a subscriber with a zero ID, and with the suppression that was kept for the address.
func (s *Subscribers) StandIn(tx *txn.Tx, of address.Address) *consent.Subscriber {
	subscriber := &consent.Subscriber{Address: of}
	s.keptSuppression(tx, of).CopyTo(subscriber)
	return subscriber
}

func isStandIn(subscriber *consent.Subscriber) bool { return subscriber.ID == uuid.Nil }

// keepOutOfImports is the opt-out of an address that has no ledger. Unlike a suppression, it cannot be lifted.
func (s *Subscribers) keepOutOfImports(tx *txn.Tx, of address.Address) {
	if fingerprint := s.Keys.Fingerprint(of.Key); !tx.WasErased(fingerprint) {
		tx.AddErasure(store.Erasure{ID: store.NewID(), Fingerprint: fingerprint, ErasedAt: store.NeverErased})
	}
}

// SubscriberWithKept is txn.Tx.EnsureSubscriber for an address that may have been erased before.
func (s *Subscribers) SubscriberWithKept(tx *txn.Tx, of address.Address) *consent.Subscriber {
	subscriber := tx.EnsureSubscriber(of)
	s.keptSuppression(tx, of).CopyTo(subscriber)
	return subscriber
}

// suppressedAmongUnknown finds the address keys that have no subscriber but are still suppressed.
func (s *Subscribers) suppressedAmongUnknown(
	ctx context.Context, keys []string, known map[string]*consent.Subscriber,
) (map[string]bool, error) {
	keyOf := map[string]string{}
	for _, key := range keys {
		if known[key] == nil {
			keyOf[s.Keys.Fingerprint(key)] = key
		}
	}
	if len(keyOf) == 0 {
		return nil, nil
	}
	kept, err := s.Store.KeptSuppressions(ctx, slices.Collect(maps.Keys(keyOf)))
	suppressed := map[string]bool{}
	for fingerprint, suppression := range kept {
		suppressed[keyOf[fingerprint]] = suppression.IsInForce()
	}
	return suppressed, err
}
