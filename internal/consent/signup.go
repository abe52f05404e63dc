package consent

import (
	"slices"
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
	// SkipSurge: its mail would have been held, and an earlier link still works or an earlier mail is held.
	SkipSurge Skip = "surge"
	// SkipTestRun: the address is of a test run that has ended or spent its budget.
	SkipTestRun Skip = "test_run"
)

// IsThrottle reports whether a limit stopped a mail that was otherwise due.
func (s Skip) IsThrottle() bool { return s == SkipCooldown || s == SkipMailboxLimit || s == SkipSurge }

// Due picks, of the lists asked for, those that a mail should ask about. If there are none, it says why.
// A mail that goes for one list also asks about those in their cooldown, as the reader will open only the newest.
func (s *Subscriber) Due(asked []attempt.Wording, cooldown time.Duration, now time.Time) ([]attempt.Wording, Skip) {
	if s.Suppressed != "" {
		return nil, SkipSuppressed
	}
	due := s.unconfirmed(asked)
	switch {
	case len(due) == 0:
		return nil, SkipConfirmed
	case s.CooldownLeft(due, cooldown, now) > 0:
		return nil, SkipCooldown
	default:
		return due, ""
	}
}

// CooldownLeft is how long until a mail may ask about one of the lists that are not confirmed.
func (s *Subscriber) CooldownLeft(asked []attempt.Wording, cooldown time.Duration, now time.Time) time.Duration {
	left := cooldown
	for _, wording := range s.unconfirmed(asked) {
		subscription := s.Subscription(wording.List)
		if subscription == nil || IsFuture(subscription.MailedAt, now) {
			return 0
		}
		left = min(left, subscription.MailedAt.Add(cooldown).Sub(now))
	}
	return max(left, 0)
}

func (s *Subscriber) unconfirmed(lists []attempt.Wording) []attempt.Wording {
	return slices.DeleteFunc(slices.Clone(lists), func(w attempt.Wording) bool { return s.needsNoAsking(w) })
}

// ListsToCarry returns the lists that would lose their link if a signup for the asked lists replaced the
// earlier ones. The new mail must ask about them too. An expired link is not revived: it offers its own renewal.
func (s *Subscriber) ListsToCarry(
	asked []attempt.Wording, attemptByID func(uuid.UUID) *attempt.Attempt, now time.Time,
) (carried []attempt.Wording) {
	covered := attempt.KeysOf(asked)
	for _, wording := range asked {
		earlier := s.liveSignup(wording.List, attemptByID, now)
		if earlier == nil {
			continue
		}
		for _, other := range s.Unanswered(earlier) {
			if !slices.Contains(covered, other.List) {
				carried, covered = append(carried, other), append(covered, other.List)
			}
		}
	}
	return carried
}

// liveSignup returns the list's signup if its link works or its mail has yet to go, and otherwise nil.
func (s *Subscriber) liveSignup(list string, attemptByID func(uuid.UUID) *attempt.Attempt, now time.Time) *attempt.Attempt {
	subscription := s.Subscription(list)
	if subscription == nil {
		return nil
	}
	signup := attemptByID(subscription.OpenSignup)
	if signup == nil || signup.Flow != attempt.Newsletter || !signup.IsWanted() {
		return nil
	}
	waiting := slices.Contains([]attempt.Delivery{attempt.Queued, attempt.Held, attempt.Paused}, signup.Mail.Delivery)
	if waiting || now.Before(signup.ExpiresAt) {
		return signup
	}
	return nil
}

// needsNoAsking is true of a list that the reader confirmed under the wording's policy version. It is true of
// an imported reader too, unless they have been invited, or a provider withholds the list until they confirm here.
func (s *Subscriber) needsNoAsking(wording attempt.Wording) bool {
	sub := s.Subscription(wording.List)
	switch {
	case sub == nil || sub.Status != Confirmed || sub.NeedsReconfirming:
		return false
	case sub.IsImported():
		return !sub.Invited
	default:
		return sub.PolicyVersion == wording.PolicyVersion
	}
}

// hasAnswered is needsNoAsking for an earlier attempt, which must not take a reader back to an older policy version.
func (s *Subscriber) hasAnswered(wording attempt.Wording, earlier *attempt.Attempt) bool {
	if !s.IsConfirmed(wording.List) || s.waitsAlthoughConfirmed(wording.List, earlier) {
		return false
	}
	sub := s.Subscription(wording.List)
	return s.needsNoAsking(wording) || !sub.IsImported() && sub.ConfirmedAfter(earlier.RequestedAt)
}

// InTodaysPolicy swaps the wording of a confirmed list for today's if its policy version is an old one.
// A form or link from before a change could otherwise take a reader back to that version.
func (s *Subscriber) InTodaysPolicy(
	asked []attempt.Wording, today func(attempt.Wording) attempt.Wording,
) []attempt.Wording {
	asked = slices.Clone(asked)
	for i, wording := range asked {
		if s.IsConfirmed(wording.List) && today(wording).PolicyVersion != wording.PolicyVersion {
			asked[i] = today(wording)
		}
	}
	return asked
}

// HasConfirmedAll reports whether the reader is on each of the lists already, and so is only asked to agree again.
func (s *Subscriber) HasConfirmedAll(lists []attempt.Wording) bool {
	return !slices.ContainsFunc(lists, func(wording attempt.Wording) bool { return !s.IsConfirmed(wording.List) })
}

// Open notes a new signup and returns the earlier ones that it replaces. A
// signup can come from anybody, so it changes no subscription's status.
func (s *Subscriber) Open(signup *attempt.Attempt) (replaced []uuid.UUID) {
	for _, wording := range signup.Lists {
		subscription := s.ensureSubscription(wording.List)
		if subscription.IsOpen() {
			replaced = append(replaced, subscription.OpenSignup)
		}
		subscription.OpenSignup = signup.ID
		// An invitation is not the reader's act, so it starts no cooldown and outweighs no opt-out that is reported late.
		if signup.Origin == attempt.FromInvitation {
			subscription.Invited, subscription.RemindAt = true, time.Time{}
		} else {
			subscription.MailedAt = signup.RequestedAt
			subscription.noteSignup(signup.Source)
		}
	}
	return replaced
}

// OpenCheckbox notes a verification that subscribes too. It replaces no signup whose link works:
// that link may cover other lists, and its pages would not take the verification's code.
func (s *Subscriber) OpenCheckbox(
	verification *attempt.Attempt, attemptByID func(uuid.UUID) *attempt.Attempt, now time.Time,
) {
	for _, wording := range verification.Lists {
		if s.liveSignup(wording.List, attemptByID, now) == nil {
			subscription := s.ensureSubscription(wording.List)
			subscription.OpenSignup, subscription.MailedAt = verification.ID, verification.RequestedAt
			subscription.noteSignup(verification.Source)
		}
	}
}

// IsOpen reports whether a signup is still the open one for each of its lists.
func (s *Subscriber) IsOpen(signup *attempt.Attempt) bool {
	for _, wording := range signup.Lists {
		if subscription := s.Subscription(wording.List); subscription == nil || subscription.OpenSignup != signup.ID {
			return false
		}
	}
	return true
}

// StillOpen narrows a signup to the lists for which it is still the open one: they
// have not been confirmed, left or asked for again since. The subscriber may be nil.
func (s *Subscriber) StillOpen(signup *attempt.Attempt) []attempt.Wording {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(signup.Lists), func(wording attempt.Wording) bool {
		subscription := s.Subscription(wording.List)
		return subscription == nil || subscription.OpenSignup != signup.ID
	})
}

// MayReissue reports whether a signup whose mail has waited may go with a new link. The subscriber may be nil.
func (s *Subscriber) MayReissue(signup *attempt.Attempt) bool {
	if s == nil || !signup.IsWanted() || s.Suppressed != "" {
		return false
	}
	rest := *signup
	rest.Lists = s.Confirmable(signup)
	return len(rest.Lists) > 0 && s.IsOpen(&rest)
}

// Confirmable narrows a live attempt to the lists that using it would subscribe to. An attempt can outlive
// an answer to one of its lists: a verification always, and a signup if a verification confirmed that list.
func (s *Subscriber) Confirmable(a *attempt.Attempt) []attempt.Wording {
	if a.Flow == attempt.Verification {
		return s.Unanswered(a)
	}
	return slices.DeleteFunc(slices.Clone(a.Lists), func(wording attempt.Wording) bool {
		sub := s.Subscription(wording.List)
		if sub == nil || sub.OpenSignup == a.ID {
			return false
		}
		return sub.Status == Confirmed && sub.Basis == DoubleOptIn || s.hasLeftSince(wording.List, a)
	})
}

// Unanswered narrows an earlier signup to the lists that have been neither
// confirmed nor left since.
func (s *Subscriber) Unanswered(signup *attempt.Attempt) (lists []attempt.Wording) {
	for _, wording := range signup.Lists {
		if !s.hasAnswered(wording, signup) && !s.hasLeftSince(wording.List, signup) {
			lists = append(lists, wording)
		}
	}
	return lists
}

func (s *Subscriber) hasLeftSince(list string, signup *attempt.Attempt) bool {
	subscription := s.Subscription(list)
	if subscription == nil { // It has been pruned, so a global opt-out left no date on it.
		return s.Unsubscribed
	}
	return subscription.OpenSignup != signup.ID && !subscription.OptedOutAt.Before(signup.RequestedAt)
}
