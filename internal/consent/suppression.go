package consent

import "time"

// Suppression says why an address gets no mail. It is about the mailbox, not about consent.
type Suppression string

// The causes of suppression.
const (
	Bounce    Suppression = "bounce"
	Complaint Suppression = "complaint"
)

// These are the ledger's sources for the opt-out that follows a complaint.
const (
	SourceComplaint         = "complaint"
	SourceSESComplaint      = "ses:complaint"
	SourcePostmarkComplaint = "postmark:complaint"
	SourceMailgunComplaint  = "mailgun:complaint"
)

// Suppress stops all mail to the address, and reports whether that changed anything.
// It ignores a bounce or complaint from before a suppression was last lifted.
func (s *Subscriber) Suppress(cause Suppression, happenedAt time.Time) bool {
	if !happenedAt.After(s.SuppressionLiftedAt) {
		return false
	}
	if happenedAt.After(s.SuppressedAt) {
		s.SuppressedAt = happenedAt
	}
	if s.Suppressed == cause || s.Suppressed == Complaint {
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
	s.Suppressed, s.SuppressionEntry, s.SuppressionLiftedAt = "", "", now
	return true
}

// SuppressionRemoved is LiftSuppression for a provider's report, which may be late or overtake the suppression itself.
// It lifts nothing that happened later, and outweighs whatever happened before.
func (s *Subscriber) SuppressionRemoved(at time.Time) bool {
	if at.Before(s.SuppressionLiftedAt) {
		return false
	}
	s.SuppressionLiftedAt = at
	return !at.Before(s.SuppressedAt) && s.LiftSuppression(at)
}

// KeptSuppression is the bounce or complaint of an address that is not stored, or no
// longer. It stays with the address's fingerprint, so that a later signup cannot mail it again.
type KeptSuppression struct {
	Fingerprint string
	// Cause is empty once it has been lifted.
	Cause                  Suppression
	SuppressedAt, LiftedAt time.Time
}

// IsInForce reports whether it stops mail. It may be nil.
func (k *KeptSuppression) IsInForce() bool { return k != nil && k.Cause != "" }

// CopyTo gives it to a subscriber of the same address, whose rules then apply to it. It may be nil.
func (k *KeptSuppression) CopyTo(s *Subscriber) {
	if k == nil {
		return
	}
	if k.Cause != "" && s.Suppressed != Complaint {
		s.Suppressed = k.Cause
	}
	if k.Cause != "" && s.SuppressedAt.IsZero() {
		s.SuppressedAt = k.SuppressedAt
	}
	if k.LiftedAt.After(s.SuppressionLiftedAt) {
		s.SuppressionLiftedAt = k.LiftedAt
	}
}

// CopyFrom keeps what a subscriber knows of the mailbox. CopyTo must have come first.
func (k *KeptSuppression) CopyFrom(s *Subscriber, now time.Time) {
	if s.Suppressed != "" && s.Suppressed != k.Cause {
		k.SuppressedAt = now
	}
	k.Cause, k.LiftedAt = s.Suppressed, s.SuppressionLiftedAt
}
