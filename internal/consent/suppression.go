package consent

import "time"

// Suppression says why an address gets no mail. It is about the mailbox, not about consent.
type Suppression string

// The causes of suppression.
const (
	Bounce    Suppression = "bounce"
	Complaint Suppression = "complaint"
)

// Suppress stops all mail to the address, and reports whether that is news.
// News from before the operator last lifted a suppression is stale.
func (s *Subscriber) Suppress(cause Suppression, happenedAt time.Time) bool {
	if s.Suppressed == cause || s.Suppressed == Complaint || !happenedAt.After(s.SuppressionLiftedAt) {
		return false
	}
	s.Suppressed = cause
	return true
}

// LiftSuppression lets mail go again, and reports whether it was stopped. It gives no consent back.
func (s *Subscriber) LiftSuppression(now time.Time) bool {
	if s.Suppressed == "" {
		return false
	}
	s.Suppressed, s.SuppressionLiftedAt = "", now
	return true
}

// KeptSuppression is the bounce or complaint of an address that is no longer
// stored. It stays with the address's fingerprint, so that no stranger's signup mails it again.
type KeptSuppression struct {
	Fingerprint string
	// Cause is empty once it has been lifted, or has passed to a subscriber.
	Cause                  Suppression
	SuppressedAt, LiftedAt time.Time
}

// IsInForce reports whether it stops mail. It may be nil.
func (k *KeptSuppression) IsInForce() bool { return k != nil && k.Cause != "" }

// Suppress is a subscriber's, for an address that has none.
func (k *KeptSuppression) Suppress(cause Suppression, happenedAt time.Time) bool {
	stand := Subscriber{Suppressed: k.Cause, SuppressionLiftedAt: k.LiftedAt}
	isNews := stand.Suppress(cause, happenedAt)
	if isNews {
		k.Cause, k.SuppressedAt = cause, happenedAt
	}
	return isNews
}

// Lift lets mail go again. A repeat does nothing.
func (k *KeptSuppression) Lift(now time.Time) {
	if k.Cause != "" {
		k.Cause, k.LiftedAt = "", now
	}
}

// TakeFrom keeps what is known of the mailbox of a subscriber who is being erased.
func (k *KeptSuppression) TakeFrom(s *Subscriber, now time.Time) {
	if s.Suppressed != "" {
		k.Cause, k.SuppressedAt = s.Suppressed, now
	}
	if s.SuppressionLiftedAt.After(k.LiftedAt) {
		k.LiftedAt = s.SuppressionLiftedAt
	}
}

// PassTo hands it to the address's subscriber, once there is one again. It may be nil.
func (k *KeptSuppression) PassTo(s *Subscriber) {
	if k == nil {
		return
	}
	if k.Cause != "" && s.Suppressed != Complaint {
		s.Suppressed = k.Cause
	}
	if k.LiftedAt.After(s.SuppressionLiftedAt) {
		s.SuppressionLiftedAt = k.LiftedAt
	}
	k.Cause = ""
}
