// Package sync keeps the services that send the newsletter in step with the ledger, without knowing any of them.
// Each provider is a package below this one, with its own rules, stored state, jobs and workers.
package sync

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Provider is a service that holds a copy of some lists. The methods that run inside a transaction
// do no I/O: they change its state (see [txn.Tx.SyncState]) and queue jobs for its [Syncer].
type Provider interface {
	// Queue sees to it that the subscriber is brought in step. A repeat does no harm.
	Queue(tx *txn.Tx, subscriber *consent.Subscriber)
	// Restored is for a subscriber from a backup, whose pending changes may have been written and undone since.
	Restored(tx *txn.Tx, subscriber *consent.Subscriber)
	// Erase sees to it that the person is deleted. ErasureScope covers what that touches beside the subscriber.
	Erase(tx *txn.Tx, person Erased)
	ErasureScope(fingerprint string) txn.Scope
	// Status reads the database, and not the service.
	Status(ctx context.Context, subscriber *consent.Subscriber) (Status, error)
}

// Erased is a person whom a transaction erases.
type Erased struct {
	Address     address.Address
	Fingerprint string
	// Subscriber is nil if there is none. The provider may still know the address.
	Subscriber *consent.Subscriber
}

// Providers are all that Assent knows. Each method calls all of them, and one that has no list does nothing.
type Providers []Provider

// QueueChanged is a hook that queues a sync for each subscriber whose consent or suppression a command has changed.
func (all Providers) QueueChanged(changes *txn.Changes) {
	suppressionChanged := map[uuid.UUID]bool{}
	for _, event := range changes.Events {
		if event.Type == store.SuppressionAdded || event.Type == store.SuppressionLifted {
			suppressionChanged[event.SubscriberID] = true
		}
	}
	for _, change := range changes.Subscribers {
		if change.ConsentChanged || suppressionChanged[change.ID] {
			all.Queue(changes.Tx, change.Subscriber)
		}
	}
}

// Queue implements Provider.
func (all Providers) Queue(tx *txn.Tx, subscriber *consent.Subscriber) {
	for _, provider := range all {
		provider.Queue(tx, subscriber)
	}
}

// Restored implements Provider.
func (all Providers) Restored(tx *txn.Tx, subscriber *consent.Subscriber) {
	for _, provider := range all {
		provider.Restored(tx, subscriber)
	}
}

// Erase implements Provider.
func (all Providers) Erase(tx *txn.Tx, person Erased) {
	for _, provider := range all {
		provider.Erase(tx, person)
	}
}

// ErasureScope implements Provider.
func (all Providers) ErasureScope(fingerprint string) (scope txn.Scope) {
	for _, provider := range all {
		scope.Add(provider.ErasureScope(fingerprint))
	}
	return scope
}
