package admin

import (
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
	// Held mail is counted as released or dropped.
	if change.Before.Delivery == attempt.Held || c.wasReissued(change.Attempt) {
		return
	}
	before, after := lossOf(change.Before, change.Reason), lossOf(txn.StateOf(change.Attempt), change.Reason)
	if before != after {
		c.adjust(funnel.Of(change.Attempt, before, ""), -1)
		c.adjust(funnel.Of(change.Attempt, after, ""), +1)
	}
}

// takeBackLoss is for mail that gives an earlier request a new link.
func (c *counter) takeBackLoss(mail *txn.Mail) {
	earlier := c.changes.Tx.Attempt(mail.Replaces)
	if earlier == nil {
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
