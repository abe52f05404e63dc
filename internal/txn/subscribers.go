package txn

import (
	"iter"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Subscriber returns the subscriber with an address key, or nil if there is none.
func (tx *Tx) Subscriber(key string) *consent.Subscriber {
	require(tx.subscribers.has(key), "Subscriber")
	return tx.set.Subscribers[key]
}

// SubscriberOf returns the subscriber whom an attempt subscribes. It is nil for a verification that names no list.
func (tx *Tx) SubscriberOf(a *attempt.Attempt) *consent.Subscriber {
	if len(a.Lists) == 0 {
		return nil
	}
	return tx.Subscriber(a.Address.Key)
}

// Subscribers are those of the scope that exist, by address key.
func (tx *Tx) Subscribers() iter.Seq2[string, *consent.Subscriber] {
	return func(yield func(string, *consent.Subscriber) bool) {
		for key, subscriber := range tx.set.Subscribers {
			if tx.subscribers.has(key) && !yield(key, subscriber) {
				return
			}
		}
	}
}

// EnsureSubscriber returns the address's subscriber, which it adds if there is none.
func (tx *Tx) EnsureSubscriber(a address.Address) *consent.Subscriber {
	subscriber := tx.Subscriber(a.Key)
	if subscriber == nil {
		subscriber = &consent.Subscriber{ID: store.NewSubscriberID(a), Address: a, CreatedAt: tx.Now}
		tx.set.Subscribers[a.Key] = subscriber
	}
	return subscriber
}

// DropNewSubscriber undoes EnsureSubscriber, for one that turned out to have nothing worth storing.
func (tx *Tx) DropNewSubscriber(key string) { delete(tx.set.Subscribers, key) }

// Record appends a subscriber's events to the ledger. Hooks then update the providers and the feed.
func (tx *Tx) Record(subscriber *consent.Subscriber, events []consent.Event) {
	require(tx.consents.has(subscriber.Address.Key), "Consent")
	tx.set.consentChanged[subscriber] = true
	for _, event := range events {
		event.ID = store.NewID()
		tx.set.Ledger = append(tx.set.Ledger, event)
	}
}

// OptOut withdraws consent to a list, or to all if the list is empty, and cancels the signups that this covers.
func (tx *Tx) OptOut(subscriber *consent.Subscriber, list, source string) {
	events, cancelled := subscriber.OptOut(list, source, tx.Now)
	tx.EndSignups(cancelled, attempt.Cancelled)
	tx.Record(subscriber, events)
}

// AddEvent records something that happened to an address and is not a change of consent. The address may be unknown.
func (tx *Tx) AddEvent(kind store.EventType, a address.Address, detail string) {
	event := store.Event{ID: store.NewID(), Type: kind, Detail: detail, OccurredAt: tx.Now}
	if subscriber := tx.Subscriber(a.Key); subscriber != nil {
		event.SubscriberID = subscriber.ID
	}
	tx.set.Events = append(tx.set.Events, event)
}

// Appended counts the ledger lines and the events that the transaction has so far.
func (tx *Tx) Appended() (ledgerLines, events int) {
	require(tx.scope.alone, "Scope.Alone")
	return len(tx.set.Ledger), len(tx.set.Events)
}
