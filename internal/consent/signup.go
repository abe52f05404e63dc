package consent

import (
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// Skip says why a well-formed request led to no mail. Only the operator sees it.
type Skip string

// The reasons to send nothing.
const (
	SkipSuppressed      Skip = "suppressed"
	SkipConfirmed       Skip = "already_confirmed"
	SkipCooldown        Skip = "cooldown"
	SkipMailboxLimit    Skip = "mailbox_limit"
	SkipNothingToResend Skip = "nothing_to_resend"
	SkipBlocked         Skip = "blocked"
	// SkipSurge: its mail would have been held, and an earlier link or held mail stands.
	SkipSurge Skip = "surge"
	// SkipTestRun: the address is of a test run that has ended or spent its budget.
	SkipTestRun Skip = "test_run"
)

// IsThrottle reports whether a limit stopped a mail that was otherwise due.
func (s Skip) IsThrottle() bool { return s == SkipCooldown || s == SkipMailboxLimit || s == SkipSurge }

// Due picks, of the lists asked for, those that a mail should ask about. If
// there are none, it says why.
func (s *Subscriber) Due(asked []attempt.Wording, cooldown time.Duration, now time.Time) (due []attempt.Wording, skip Skip) {
	if s.Suppressed != "" {
		return nil, SkipSuppressed
	}
	skip = SkipConfirmed
	for _, wording := range asked {
		subscription := s.Subscription(wording.List)
		switch {
		case s.needsNoAsking(wording.List):
		case subscription != nil && cooldown > 0 && now.Sub(subscription.MailedAt) < cooldown:
			skip = SkipCooldown
		default:
			due = append(due, wording)
		}
	}
	if len(due) == 0 {
		return nil, skip
	}
	return due, ""
}

// needsNoAsking is true of a confirmed list, unless the reader was imported and is
// kept out of its topic as Unclear. Their own confirmation settles that.
func (s *Subscriber) needsNoAsking(list string) bool {
	if !s.IsConfirmed(list) {
		return false
	}
	sync := s.Subscription(list).Sync
	return sync.Stage != Unclear || sync.Topic == sync.StageTopic
}

// Open notes a new signup and returns the earlier ones that it replaces. A
// signup is a stranger's claim, so it changes no subscription's status.
func (s *Subscriber) Open(signup *attempt.Attempt) (replaced []uuid.UUID) {
	for _, wording := range signup.Lists {
		subscription := s.ensureSubscription(wording.List)
		if subscription.IsOpen() {
			replaced = append(replaced, subscription.OpenSignup)
		}
		subscription.OpenSignup, subscription.MailedAt = signup.ID, signup.RequestedAt
	}
	return replaced
}

// IsOpen reports whether a signup is still the latest word on each of its lists.
func (s *Subscriber) IsOpen(signup *attempt.Attempt) bool {
	for _, wording := range signup.Lists {
		if subscription := s.Subscription(wording.List); subscription == nil || subscription.OpenSignup != signup.ID {
			return false
		}
	}
	return true
}

// MayReissue reports whether a signup whose mail has waited may go with a new link. The subscriber may be nil.
func (s *Subscriber) MayReissue(signup *attempt.Attempt) bool {
	return s != nil && signup.IsWanted() && s.IsOpen(signup) && s.Suppressed == ""
}

// Unanswered narrows an earlier signup to the lists that have been neither
// confirmed nor left since.
func (s *Subscriber) Unanswered(signup *attempt.Attempt) (lists []attempt.Wording) {
	for _, wording := range signup.Lists {
		if !s.needsNoAsking(wording.List) && !s.hasLeftSince(wording.List, signup) {
			lists = append(lists, wording)
		}
	}
	return lists
}

func (s *Subscriber) hasLeftSince(list string, signup *attempt.Attempt) bool {
	subscription := s.Subscription(list)
	if subscription == nil { // it has been pruned, so a global opt-out left no date on it
		return s.Unsubscribed
	}
	return subscription.OpenSignup != signup.ID && !subscription.OptedOutAt.Before(signup.RequestedAt)
}
