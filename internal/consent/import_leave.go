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

// cameBack reports whether the reader's own confirmation is later than a claim. An imported date never outweighs an opt-out.
func (im *importing) cameBack(held *Subscription, c *Claim) bool {
	return held != nil && held.Basis == DoubleOptIn && held.ConfirmedAfter(im.leftBy(c))
}

func (im *importing) cameBackToAny(c *Claim) bool {
	return slices.ContainsFunc(im.Subscriptions, func(held *Subscription) bool { return im.cameBack(held, c) })
}

func (im *importing) leaveList(c *Claim, _ []Claim) Outcome {
	held := im.Subscription(c.List)
	switch {
	case c.Status != Unsubscribed:
		return Unchanged
	case im.cameBack(held, c) && held.Status == Confirmed:
		return Outdated
	case held == nil && !c.ConfirmedAt.IsZero():
		held = im.ensureSubscription(c.List)
		held.Basis, held.Evidence, held.ConfirmedAt = CarriedOver, c.Evidence, im.notAfterNow(c.ConfirmedAt)
	}
	return im.optOut(c.List, c.OptedOutAt, c)
}

func (im *importing) leaveAll(c *Claim, _ []Claim) Outcome {
	if !c.LeftAll {
		return Unchanged
	}
	outcome := Outdated
	if !im.cameBackToAny(c) {
		if outcome = Unchanged; !im.Unsubscribed {
			return im.optOut("", c.LeftAllAt, c)
		}
	}
	// The flag is settled, but what is older than the claim must still go.
	for _, held := range im.Subscriptions {
		isOlder := held.Status == Confirmed && !im.cameBack(held, c) || held.IsOpen() && !held.MailedAfter(im.leftBy(c))
		if isOlder && im.optOut(held.List, c.LeftAllAt, c) == Taken {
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
	for _, held := range im.Subscriptions {
		if held.MailedAfter(im.leftBy(c)) {
			held.OpenSignup = uuid.Nil
		}
	}
	events, cancelled := im.OptOut(list, SourceImport, im.Now)
	for _, held := range im.Subscriptions {
		was := before.Subscription(held.List)
		if was != nil && held.MailedAfter(im.leftBy(c)) {
			held.OpenSignup = was.OpenSignup
		}
		// Links are judged by OptedOutAt, so it is put back only where that revives none.
		leftNow := held.Status == Unsubscribed && (was == nil || was.Status != Unsubscribed)
		if leftNow && claimedAt.After(held.MailedAt) {
			held.OptedOutAt = im.notAfterNow(claimedAt)
		}
	}
	if len(events) == 0 {
		return Unchanged
	}
	events[0].ClaimedAt = claimedAt
	im.Events, im.Cancelled = append(im.Events, events...), append(im.Cancelled, cancelled...)
	return Taken
}
