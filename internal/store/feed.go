package store

// ChangeType is what changed.
type ChangeType string

// The types of change.
const (
	SubscriptionRequested    ChangeType = "subscription.requested"
	SubscriptionConfirmed    ChangeType = "subscription.confirmed"
	SubscriptionImported     ChangeType = "subscription.imported"
	SubscriptionUnsubscribed ChangeType = "subscription.unsubscribed"
	SubscriberSuppressed     ChangeType = "subscriber.suppressed"
	SubscriberUnsuppressed   ChangeType = "subscriber.unsuppressed"
	SubscriberErased         ChangeType = "subscriber.erased"
	VerificationCreated      ChangeType = "verification.created"
	VerificationDelivery     ChangeType = "verification.delivery_changed"
	VerificationConsumed     ChangeType = "verification.consumed"
	VerificationExpired      ChangeType = "verification.expired"
)

// ChangeTypes are all of them.
var ChangeTypes = []ChangeType{
	SubscriptionRequested, SubscriptionConfirmed, SubscriptionImported, SubscriptionUnsubscribed,
	SubscriberSuppressed, SubscriberUnsuppressed, SubscriberErased,
	VerificationCreated, VerificationDelivery, VerificationConsumed, VerificationExpired,
}
