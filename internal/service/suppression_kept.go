package service

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

// An erased address has no subscriber, and news of it must not make one. The rules are applied to a
// stand-in, which is never stored, and only its suppression is kept, under the address's fingerprint.

// keptSuppression is nil for most addresses. It needs the fingerprint in the scope.
func (s *Service) keptSuppression(st *state, of address.Address) *consent.KeptSuppression {
	if len(st.Suppressions) == 0 { // this spares a signup the digest
		return nil
	}
	return st.Suppressions[s.keys.Fingerprint(of.Key)]
}

// standIn is a subscriber with a zero ID, and with the suppression that was kept for the address.
func (s *Service) standIn(st *state, of address.Address) *consent.Subscriber {
	subscriber := &consent.Subscriber{Address: of}
	s.keptSuppression(st, of).CopyTo(subscriber)
	return subscriber
}

func isStandIn(subscriber *consent.Subscriber) bool { return subscriber.ID == uuid.Nil }

// subscriberWithKept is ensureSubscriber for an address that may have been erased before.
func (s *Service) subscriberWithKept(st *state, of address.Address) *consent.Subscriber {
	subscriber := st.ensureSubscriber(of)
	s.keptSuppression(st, of).CopyTo(subscriber)
	return subscriber
}

// keepSuppression stores a subscriber's suppression under the fingerprint, which must be in the scope.
// The time of a lifting is kept too, so that a late report of an older bounce does not undo it.
// It returns nil if there is nothing to keep.
func (st *state) keepSuppression(fingerprint string, subscriber *consent.Subscriber) *consent.KeptSuppression {
	if subscriber.Suppressed == "" && subscriber.SuppressionLiftedAt.IsZero() {
		return nil
	}
	if st.Suppressions[fingerprint] == nil {
		st.Suppressions[fingerprint] = &consent.KeptSuppression{Fingerprint: fingerprint}
	}
	kept, merged := st.Suppressions[fingerprint], *subscriber
	kept.CopyTo(&merged)
	kept.CopyFrom(&merged, st.Now)
	return kept
}

func (st *state) dropKeptSuppression(fingerprint string) {
	if st.Suppressions[fingerprint] != nil {
		delete(st.Suppressions, fingerprint)
		st.Erase.Suppressions = append(st.Erase.Suppressions, fingerprint)
	}
}

// suppressedAmongUnknown has those of the address keys that have no subscriber, and a kept suppression in force.
func (s *Service) suppressedAmongUnknown(ctx context.Context, keys []string, known map[string]*consent.Subscriber) (map[string]bool, error) {
	keyOf := map[string]string{}
	for _, key := range keys {
		if known[key] == nil {
			keyOf[s.keys.Fingerprint(key)] = key
		}
	}
	if len(keyOf) == 0 {
		return nil, nil
	}
	kept, err := s.store.KeptSuppressions(ctx, slices.Collect(maps.Keys(keyOf)))
	suppressed := map[string]bool{}
	for fingerprint, suppression := range kept {
		suppressed[keyOf[fingerprint]] = suppression.IsInForce()
	}
	return suppressed, err
}
