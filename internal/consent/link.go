package consent

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

// renewalWindow is how long after its end a link can still fetch a new one.
const renewalWindow = 30 * 24 * time.Hour

// LinkStatus is what an attempt's link is good for now.
type LinkStatus int

// The statuses of a link.
const (
	// LinkLive can be confirmed.
	LinkLive LinkStatus = iota
	// LinkConfirmed was used, and the reader has not left since.
	LinkConfirmed
	// LinkRenewable ended unused, and can fetch a new one.
	LinkRenewable
	// LinkSuperseded ended unused, but the reader confirmed with another.
	LinkSuperseded
	// LinkWithdrawn is of a reader who has left since.
	LinkWithdrawn
	// LinkExpired ended too long ago to be renewed.
	LinkExpired
)

// LinkStatusOf judges an attempt of either flow. Only a signup that has ended needs a subscriber that is not nil.
func (s *Subscriber) LinkStatusOf(a *attempt.Attempt, now time.Time) LinkStatus {
	a.Age(now)
	switch {
	case a.Status == attempt.Pending:
		return LinkLive
	case a.Flow != attempt.Verification:
		return s.statusOfEndedLink(a, now)
	case a.Status == attempt.Consumed:
		return LinkConfirmed
	default:
		// Only its application knows whether the address is still wanted.
		return LinkExpired
	}
}

func (s *Subscriber) statusOfEndedLink(signup *attempt.Attempt, now time.Time) LinkStatus {
	confirmed, left := 0, 0
	for _, wording := range signup.Lists {
		if s.hasAnswered(wording, signup) {
			confirmed++
		} else if s.hasLeftSince(wording.List, signup) {
			left++
		}
	}
	switch {
	case signup.Status == attempt.Consumed && confirmed > 0:
		return LinkConfirmed
	case confirmed == len(signup.Lists):
		return LinkSuperseded
	case left > 0 || signup.Reason == attempt.Cancelled:
		return LinkWithdrawn
	case now.Sub(signup.EndedAt) > renewalWindow:
		return LinkExpired
	default:
		return LinkRenewable
	}
}

// Covered are the lists that a press of a live link would subscribe to, or those of a used one that
// are still confirmed. A verification outlives an opt-out, but then no longer subscribes.
func (s *Subscriber) Covered(a *attempt.Attempt) []attempt.Wording {
	switch {
	case s == nil && a.Status == attempt.Pending && a.Flow == attempt.Newsletter:
		return a.Lists
	case s == nil:
		return nil
	case a.Status == attempt.Pending:
		return s.Confirmable(a)
	default:
		return slices.DeleteFunc(slices.Clone(a.Lists), func(w attempt.Wording) bool { return !s.IsConfirmed(w.List) })
	}
}

// StatusOfUnusedVerification judges a verification that ended unused, by the user's later ones.
func StatusOfUnusedVerification(a *attempt.Attempt, later []*attempt.Attempt) LinkStatus {
	status := LinkExpired
	for _, other := range later {
		switch {
		case other.Status != attempt.Consumed:
		case other.Address.Key == a.Address.Key:
			return LinkSuperseded
		default:
			status = LinkWithdrawn // The user went on with another address.
		}
	}
	return status
}

// Waiting returns the keys of the lists whose signup is unanswered. The subscriber may be nil.
func (s *Subscriber) Waiting() (lists []string) {
	if s == nil {
		return nil
	}
	for _, sub := range s.Subscriptions {
		if sub.IsOpen() && sub.Status != Confirmed {
			lists = append(lists, sub.List)
		}
	}
	return lists
}
