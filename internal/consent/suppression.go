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
