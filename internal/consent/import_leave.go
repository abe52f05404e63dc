package consent

import (
	"slices"
	"time"

	"github.com/google/uuid"
)

// leftBy is the latest that a claim's withdrawal can have happened.
func (im *importing) leftBy(c *Claim) time.Time {
	if c.LeftBy.IsZero() || c.LeftBy.After(im.FirstRun) {
		return im.FirstRun
	}
	return c.LeftBy
}

// isAfter reports whether a stored time is later than a claim. One that is still to come,
// as after a small step of the clock, is later only than a claim from well before that step.
func (im *importing) isAfter(stored time.Time, c *Claim) bool {
	left := im.leftBy(c)
	return stored.After(left) && (!stored.After(im.Now) || im.Now.Sub(left) > ClockTolerance)
}

// cameBack reports whether the reader's own confirmation is later than a claim. An imported date never outweighs an opt-out.
func (im *importing) cameBack(sub *Subscription, c *Claim) bool {
	return sub != nil && sub.Basis == DoubleOptIn && !sub.Misdated && im.isAfter(sub.ConfirmedAt, c)
}

// signedUpAgain is cameBack for the latest signup.
func (im *importing) signedUpAgain(sub *Subscription, c *Claim) bool {
	return !sub.Misdated && im.isAfter(sub.MailedAt, c)
}

func (im *importing) cameBackToAny(c *Claim) bool {
	return slices.ContainsFunc(im.Subscriptions, func(sub *Subscription) bool { return im.cameBack(sub, c) })
}

func (im *importing) leaveList(c *Claim, _ []Claim) Outcome {
	sub := im.Subscription(c.List)
	switch {
	case c.Status != Unsubscribed:
		return Unchanged
	case im.cameBack(sub, c) && sub.Status == Confirmed:
		return Outdated
	case sub == nil && !c.ConfirmedAt.IsZero():
		sub = im.ensureSubscription(c.List)
		sub.Source = SourceImport
		sub.Basis, sub.Evidence, sub.ConfirmedAt = CarriedOver, c.Evidence, im.notAfterNow(c.ConfirmedAt)
	}
	return im.optOut(c.List, c.OptedOutAt, c)
}

func (im *importing) leaveAll(c *Claim, _ []Claim) Outcome {
	if !c.LeftAll {
		return Unchanged
	}
	outcome := Outdated
	if !im.cameBackToAny(c) {
		if !im.Unsubscribed {
			return im.optOut("", c.LeftAllAt, c)
		}
		outcome = Unchanged
	}
	// The global opt-out does not change, but confirmations and signups older than the claim must still go.
	for _, sub := range im.Subscriptions {
		isOlder := sub.Status == Confirmed && !im.cameBack(sub, c) || sub.IsOpen() && !im.signedUpAgain(sub, c)
		if !isOlder {
			continue
		}
		if im.optOut(sub.List, c.LeftAllAt, c) == Taken {
			outcome = Taken
		}
	}
	return outcome
}

func (im *importing) suppress(c *Claim, _ []Claim) Outcome {
	switch {
	case c.Suppressed == "" || c.Suppressed == im.Suppressed:
		return Unchanged
	case im.cameBackToAny(c):
		return Outdated
	case im.Suppress(c.Suppressed, im.leftBy(c)):
		return Taken
	}
	return Unchanged
}

// optOut is OptOut with the file's date. It spares a signup that was asked for after the reader had left.
func (im *importing) optOut(list string, claimedAt time.Time, c *Claim) Outcome {
	before := im.Clone()
	for _, sub := range im.Subscriptions {
		if im.signedUpAgain(sub, c) {
			sub.OpenSignup = uuid.Nil
		}
	}
	events, cancelled := im.OptOut(list, SourceImport, im.Now)
	for _, sub := range im.Subscriptions {
		was := before.Subscription(sub.List)
		if was != nil && im.signedUpAgain(sub, c) {
			sub.OpenSignup = was.OpenSignup
		}
		// Links are judged by OptedOutAt, so it is put back only where that revives none.
		leftNow := sub.Status == Unsubscribed && (was == nil || was.Status != Unsubscribed)
		if leftNow && claimedAt.After(sub.MailedAt) {
			sub.OptedOutAt = im.notAfterNow(claimedAt)
		} else if leftNow || was != nil && !was.OptedOutAt.Equal(sub.OptedOutAt) {
			sub.OptOutUndated = true
		}
		if was == nil {
			sub.Source = SourceImport
		}
	}
	if len(events) == 0 {
		return Unchanged
	}
	events[0].ClaimedAt = claimedAt
	im.Events, im.Cancelled = append(im.Events, events...), append(im.Cancelled, cancelled...)
	return Taken
}
