package consent

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// Two requests get a mail although their lists are confirmed: a change of address, which the reader must confirm
// before the old address leaves, and a request for a download.

// DueEvenIfConfirmed is Due for such a request.
func (s *Subscriber) DueEvenIfConfirmed(
	asked []attempt.Wording, cooldown time.Duration, now time.Time,
) ([]attempt.Wording, Skip) {
	mayMail := func(wording attempt.Wording) bool {
		sub := s.Subscription(wording.List)
		// The mail that a reader has just confirmed does not make them wait for their download.
		return sub == nil || sub.Status == Confirmed && !sub.IsOpen() ||
			IsFuture(sub.MailedAt, now) || now.Sub(sub.MailedAt) >= cooldown
	}
	switch {
	case s.Suppressed != "":
		return nil, SkipSuppressed
	case cooldown > 0 && !slices.ContainsFunc(asked, mayMail):
		return nil, SkipCooldown
	default:
		return slices.Clone(asked), ""
	}
}

// waitsAlthoughConfirmed reports whether the attempt is such a request, and nothing has answered or replaced it.
func (s *Subscriber) waitsAlthoughConfirmed(list string, a *attempt.Attempt) bool {
	sub := s.Subscription(list)
	return (a.IsMove() || a.Mode == attempt.OfferOnly) && sub != nil && sub.OpenSignup == a.ID
}

// LiveSignups returns the signups that a new one for these lists would replace, and that could still be used.
func (s *Subscriber) LiveSignups(
	asked []attempt.Wording, attemptByID func(uuid.UUID) *attempt.Attempt, now time.Time,
) (live []*attempt.Attempt) {
	for _, wording := range asked {
		signup := s.liveSignup(wording.List, attemptByID, now)
		if signup != nil && !slices.Contains(live, signup) {
			live = append(live, signup)
		}
	}
	return live
}
