package optin

import (
	"cmp"
	"context"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// SuppressionRemoval is a provider's report that an address has been taken off its suppression list.
type SuppressionRemoval struct {
	Of address.Address
	At time.Time
	// Reason goes on record, as an operator's does.
	Reason string
}

// HandleSuppressionRemoval lifts a suppression, unless a later bounce or complaint is known. It gives no consent back.
// A repeat of the webhook does nothing. webhookID is empty for a removal that was found in another way.
func (s *Subscribers) HandleSuppressionRemoval(ctx context.Context, webhookID string, removal SuppressionRemoval) error {
	of := removal.Of
	scope := txn.Join(txn.Consent(of), txn.Suppressions(s.Keys.Fingerprint(of.Key)))
	return s.handleOnce(ctx, webhookID, scope, func(tx *txn.Tx) (known bool) {
		subscriber, kept := tx.Subscriber(of.Key), s.keptSuppression(tx, of)
		if subscriber == nil && kept == nil {
			return false
		}
		subscriber = cmp.Or(subscriber, s.StandIn(tx, of))
		kept.CopyTo(subscriber)
		lifted := subscriber.SuppressionRemoved(removal.At)
		if lifted && !isStandIn(subscriber) {
			tx.AddEvent(store.SuppressionLifted, of, removal.Reason)
		}
		if kept != nil {
			kept.CopyFrom(subscriber, tx.Now)
		}
		return true
	})
}
