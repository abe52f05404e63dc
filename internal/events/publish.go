package events

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Publish is a hook that appends what a transaction changed to the feed.
func Publish(changes *txn.Changes) {
	for _, change := range changes.Attempts {
		publishAttempt(changes, change)
	}
	for _, request := range changes.Refused {
		changes.Publish(store.VerificationRefused, request.ID, "")
	}
	for _, line := range changes.Ledger {
		changes.Publish(ledgerTypes[line.Action], line.SubscriberID, line.List)
	}
	for _, event := range changes.Events {
		if kind, published := eventTypes[event.Type]; published {
			changes.Publish(kind, event.SubscriberID, "")
		}
	}
	for _, subscriber := range changes.Subscribers {
		if subscriber.Erased {
			changes.Publish(store.SubscriberErased, subscriber.ID, "")
		}
	}
}

var ledgerTypes = map[consent.Action]store.ChangeType{
	consent.OptIn:    store.SubscriptionConfirmed,
	consent.Imported: store.SubscriptionImported,
	consent.OptOut:   store.SubscriptionUnsubscribed,
}

var eventTypes = map[store.EventType]store.ChangeType{
	store.SuppressionAdded:  store.SubscriberSuppressed,
	store.SuppressionLifted: store.SubscriberUnsuppressed,
}

func publishAttempt(changes *txn.Changes, a txn.AttemptChange) {
	publishIfVerification := func(kind store.ChangeType) {
		if a.Flow == attempt.Verification {
			changes.Publish(kind, a.ID, "")
		}
	}
	if a.IsNew && a.Origin.IsNewRequest() {
		publishIfVerification(store.VerificationCreated)
		for _, wording := range a.Lists {
			changes.Publish(store.SubscriptionRequested, changes.Tx.Subscriber(a.Address.Key).ID, wording.List)
		}
	}
	if a.Mail.Delivery != a.Before.Delivery {
		publishIfVerification(store.VerificationDelivery)
	}
	switch a.Status {
	case a.Before.Status:
	case attempt.Consumed:
		publishIfVerification(store.VerificationConsumed)
	default:
		publishIfVerification(store.VerificationExpired)
	}
}
