package txn

import (
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// SyncState returns what a provider has stored about a subscriber, which is empty if it has stored nothing.
func (tx *Tx) SyncState(subscriber *consent.Subscriber, provider string) string {
	if state := tx.set.SyncStates[tx.syncKey(subscriber, provider)]; state != nil {
		return state.Value
	}
	return ""
}

// SetSyncState stores a provider's state of a subscriber.
func (tx *Tx) SetSyncState(subscriber *consent.Subscriber, provider, value string) {
	key := tx.syncKey(subscriber, provider)
	if tx.set.SyncStates[key] == nil {
		tx.set.SyncStates[key] = &store.SyncState{SyncKey: key}
	}
	tx.set.SyncStates[key].Value = value
}

func (tx *Tx) syncKey(subscriber *consent.Subscriber, provider string) store.SyncKey {
	require(tx.consents.has(subscriber.Address.Key), "Consent")
	return store.SyncKey{SubscriberID: subscriber.ID, Provider: provider}
}
