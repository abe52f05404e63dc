package consent

import (
	"time"
)

// ClockTolerance is how far a stored time may be ahead of the clock before it counts as wrong.
const ClockTolerance = time.Minute

// IsFuture reports whether a time that should have passed is still to come, which means that the clock has been set back.
func IsFuture(stored, now time.Time) bool { return stored.Sub(now) > ClockTolerance }

// IsKnownAfter reports whether a stored time is later than another, and not merely from a clock that was fast.
func IsKnownAfter(stored, other, now time.Time) bool {
	return stored.After(other) && !IsFuture(stored, now)
}

// CorrectTimes keeps times that a fast clock stored from outweighing later events. A confirmation's time is evidence,
// so it is flagged and not changed. The flag still holds when the real time has passed the wrong one.
func (s *Subscriber) CorrectTimes(now time.Time) {
	s.SuppressionLiftedAt = correctLift(s.SuppressionLiftedAt, now)
	if IsFuture(s.SuppressedAt, now) {
		s.SuppressedAt = now
	}
	for _, sub := range s.Subscriptions {
		if IsFuture(sub.ConfirmedAt, now) || sub.IsOpen() && IsFuture(sub.MailedAt, now) {
			sub.Misdated = true
		}
	}
}

// ConfirmedAfter reports whether the latest confirmation is known to be later than some time.
func (s *Subscription) ConfirmedAfter(at time.Time) bool {
	return !s.Misdated && s.ConfirmedAt.After(at)
}

// ReturnedAfter reports whether the reader is known to have left and confirmed again since some time.
func (s *Subscription) ReturnedAfter(at time.Time) bool {
	return s.ConfirmedAfter(at) && !s.OptedOutAt.Before(at)
}

// MailedAfter reports whether the latest signup is known to be later than some time.
func (s *Subscription) MailedAfter(at time.Time) bool { return !s.Misdated && s.MailedAt.After(at) }

// CorrectTimes keeps a lift that a fast clock dated from outweighing a later bounce or complaint.
func (k *KeptSuppression) CorrectTimes(now time.Time) { k.LiftedAt = correctLift(k.LiftedAt, now) }

// correctLift forgets a lift's time that is far ahead. One that is a little ahead moves to just
// before now, so that a bounce or complaint that comes now outweighs it.
func correctLift(at, now time.Time) time.Time {
	switch {
	case IsFuture(at, now):
		return time.Time{}
	case at.After(now):
		return now.Add(-time.Microsecond)
	}
	return at
}

// EarliestClock is before Assent was written. A clock that shows less has been reset,
// and the stored times are the right ones.
var EarliestClock = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
