package admin

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/txn"
)

// The metrics count every failure and every expired link. The statistics say what became of each request, so they
// store one loss at most for it, and take that back if its mail is retried or turns out to have arrived.

// lossOf is how an attempt in that state was lost, or empty if it was not.
func lossOf(state txn.AttemptState, reason attempt.Reason) funnel.Step {
	neverWent := state.Delivery == attempt.Failed || state.Delivery == attempt.Unknown
	switch {
	case state.Status == attempt.Consumed || state.Delivery == attempt.Held:
		return ""
	case state.Status == attempt.Expired && reason == attempt.Replaced:
		return funnel.Replaced
	case state.Delivery == attempt.Bounced:
		return funnel.Undelivered
	case state.Status == attempt.Expired && reason == attempt.Cancelled:
		return funnel.Expired
	case neverWent:
		return funnel.Undelivered
	case state.Status == attempt.Expired && (state.Delivery == attempt.Sent || state.Delivery == attempt.Delivered):
		return funnel.Expired
	}
	return ""
}

func (c *counter) countLoss(change txn.AttemptChange) {
	a := change.Attempt
	switch {
	case a.Origin == attempt.FromReminder: // Only one that was confirmed gets here. Its signup was counted as unused.
		c.adjust(funnel.Of(a, funnel.Expired, ""), -1)
		return
	case change.Before.Delivery == attempt.Held || c.wasReissued(a): // Held mail is counted as released or dropped.
		return
	}
	before, after := lossOf(change.Before, a.Reason), lossOf(txn.StateOf(a), a.Reason)
	if after == funnel.Replaced && c.getsUnaskedMail(a) {
		after = funnel.Expired
	}
	if before != after {
		c.adjust(funnel.Of(a, before, ""), -1)
		c.adjust(funnel.Of(a, after, ""), +1)
	}
}

// getsUnaskedMail reports whether a reminder or an invitation, and so no newer request, takes the attempt's place.
func (c *counter) getsUnaskedMail(a *attempt.Attempt) bool {
	return slices.ContainsFunc(c.changes.NewMail, func(mail *txn.Mail) bool {
		return mail.Attempt.Origin.IsUnasked() && mail.Attempt.Address.Key == a.Address.Key
	})
}

// takeBackLoss is for mail that gives an earlier request a new link.
func (c *counter) takeBackLoss(mail *txn.Mail) {
	earlier := c.changes.Tx.Attempt(mail.Replaces)
	// These were never counted.
	if earlier == nil || earlier.Origin.IsUnasked() || earlier.Mode == attempt.OfferOnly || isMove(earlier) {
		return
	}
	before := txn.StateOf(earlier)
	for _, change := range c.changes.Attempts {
		if change.ID == earlier.ID {
			before = change.Before
		}
	}
	c.adjust(funnel.Of(earlier, lossOf(before, earlier.Reason), ""), -1)
}
