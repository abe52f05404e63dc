package contact

import (
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// CorrectTimes mends the times of a subscriber that a fast clock stored. Nobody knows how long ago they were
// really set, so each takes its cautious value: a wait starts again, no webhook passes for our own,
// and an opt-in without an answer is too old to repeat.
func CorrectTimes(s *consent.Subscriber, now time.Time) {
	s.CorrectTimes(now)
	correct := func(stored *time.Time, longestWait time.Duration, to time.Time) {
		if consent.IsFuture(*stored, now.Add(longestWait)) {
			*stored = to
		}
	}
	c := &s.Contact
	correct(&c.QuietUntil, quietTime, now.Add(quietTime))
	correct(&c.CheckAt, quietTime, now.Add(quietTime))
	correct(&c.DoubtUntil, doubtTime, now.Add(doubtTime))
	correct(&c.FlagEchoUntil, doubtTime, time.Time{})
	for _, held := range s.Subscriptions {
		correct(&held.Sync.EchoUntil, doubtTime, time.Time{})
		correct(&held.Sync.TriedAt, 0, now.Add(-2*retryInDoubtTime))
	}
}
