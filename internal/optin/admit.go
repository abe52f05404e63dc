package optin

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// admit narrows a request to the lists that are due and counts its mail, or says why it gets none.
func (s *Signups) admit(tx *txn.Tx, request *attempt.Request, visitor Visitor, state store.JobState) consent.Skip {
	if s.Blocked.Blocks(request.Address) {
		return consent.SkipBlocked
	}
	cooldown := s.Cooldown
	// Held mail has bothered nobody, so a reader who comes back with a proof of work, or finds room, need not wait.
	overtakes := visitor.Solution != "" || state == store.Ready
	if visitor.Trust == APIClient || visitor.Trust == Operator || overtakes && repeatsHeld(tx, request) {
		cooldown = 0
	}
	subscriber := tx.Subscriber(request.Address.Key)
	due, skip := s.listsDue(tx, request, cooldown)
	if skip != "" {
		return skip
	}
	request.Lists = due
	tally := s.tally(tx, request.Address, attempt.Newsletter)
	if tally.Wait(s.MailboxPerDay, tx.Now) > 0 {
		return consent.SkipMailboxLimit
	}
	if state != store.Ready {
		holdable := listsToHold(tx, request, state)
		if len(holdable) == 0 {
			return consent.SkipSurge
		}
		request.Lists = holdable
	}
	s.keepPromises(tx, request)
	carried := subscriber.ListsToCarry(request.Lists, tx.Attempt, tx.Now)
	carried = subscriber.InTodaysPolicy(s.Lists.StillOffered(carried), s.Lists.Today)
	request.Lists = append(request.Lists, carried...)
	s.dropFieldsOfOtherLists(request)
	tally.Add(tx.Now)
	return ""
}

// countRequest counts a request for a mail and, if it got none, the reason. A change of address is no signup.
func countRequest(tx *txn.Tx, flow attempt.Flow, request *attempt.Request, skip consent.Skip) {
	if !isCounted(request.Address) || flow == attempt.Newsletter && request.IsMove() {
		return
	}
	count := funnel.Count{Step: funnel.Requested, Flow: flow, Lists: request.ListKeys(), Source: request.Source}
	tx.Count(count)
	if skip == "" && request.Mode == attempt.OfferOnly { // No confirmation can follow a download's mail.
		skip = consent.SkipConfirmed
	}
	if skip == "" {
		return
	}
	count.Step, count.Detail = funnel.Skipped, string(skip)
	if skip.IsThrottle() {
		count.Step = funnel.Throttled
	}
	tx.Count(count)
}

// explainSkip returns nil for most visitors, because the reason reveals what is known of the address.
func (s *Signups) explainSkip(tx *txn.Tx, request *attempt.Request, visitor Visitor, skip consent.Skip) error {
	if visitor.Trust != LinkHolder && !visitor.WantsReason {
		return nil
	}
	notSent := &NotSentError{Reason: skip}
	if skip.IsThrottle() {
		notSent.RetryAfter = max(
			tx.Subscriber(request.Address.Key).CooldownLeft(request.Lists, s.Cooldown, tx.Now),
			s.tally(tx, request.Address, attempt.Newsletter).Wait(s.MailboxPerDay, tx.Now))
	}
	return notSent
}

// openSignups returns the signups that a request would replace, with nil for a list that has none.
func openSignups(tx *txn.Tx, request *attempt.Request) []*attempt.Attempt {
	open := make([]*attempt.Attempt, len(request.Lists))
	for i, wording := range request.Lists {
		if subscription := tx.Subscriber(request.Address.Key).Subscription(wording.List); subscription != nil {
			open[i] = tx.Attempt(subscription.OpenSignup)
		}
	}
	return open
}

// repeatsHeld reports whether all that a request asks for is in mail that is still held.
func repeatsHeld(tx *txn.Tx, request *attempt.Request) bool {
	isNotHeld := func(open *attempt.Attempt) bool { return open == nil || open.Mail.Delivery != attempt.Held }
	return !slices.ContainsFunc(openSignups(tx, request), isNotHeld)
}

// listsToHold narrows a request whose mail will be held. It leaves out a list whose link still works,
// which the new signup would end, and without a proof of work also one whose mail is held already.
func listsToHold(tx *txn.Tx, request *attempt.Request, state store.JobState) (lists []attempt.Wording) {
	for i, open := range openSignups(tx, request) {
		var keepsEarlier bool
		switch {
		case open == nil || open.Flow != attempt.Newsletter:
		case open.Mail.Delivery == attempt.Held:
			keepsEarlier = state == store.Unsolved
		default:
			keepsEarlier = open.Status == attempt.Pending && tx.Now.Before(open.ExpiresAt)
		}
		if !keepsEarlier {
			lists = append(lists, request.Lists[i])
		}
	}
	return lists
}
