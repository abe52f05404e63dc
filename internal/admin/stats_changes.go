package admin

import (
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Count is a hook that adds the steps of the funnel that a transaction took to the statistics.
func (s *Statistics) Count(changes *txn.Changes) {
	c := counter{changes: changes}
	for _, count := range changes.Counts {
		c.add(count)
	}
	for _, a := range changes.Attempts {
		if isMove(a.Attempt) {
			continue
		}
		c.countDelivery(a)
		c.countEnd(a)
		c.countLoss(a)
	}
	for _, mail := range changes.NewMail {
		c.takeBackLoss(mail)
	}
	for _, erased := range changes.ErasedAddresses {
		c.countErasedHeldMail(erased)
	}
	for _, line := range changes.Ledger {
		c.countConsent(line)
	}
	for _, event := range changes.Events {
		// Old bounces from an import or a restore must raise no alert.
		if event.Type == store.SuppressionAdded && changes.Tx.Cause() == txn.Live {
			c.add(funnel.Count{Step: funnel.Suppressed, Detail: event.Detail})
		}
	}
	for _, subscriber := range changes.Subscribers {
		c.countReaders(subscriber)
	}
	changes.AddStats(s.sum(c.adjustments, changes.Tx.Now))
	changes.AfterCommit(func() {
		for _, count := range c.counts {
			s.Observe(count)
		}
	})
}

type counter struct {
	changes *txn.Changes
	// counts are for the metrics, and adjustments for the stored statistics.
	counts      []funnel.Count
	adjustments []adjustment
}

// add counts a step in both.
func (c *counter) add(count funnel.Count) {
	c.observe(count)
	c.adjust(count, +1)
}

func (c *counter) observe(count funnel.Count) { c.counts = append(c.counts, count) }

// adjust does nothing for an empty step.
func (c *counter) adjust(count funnel.Count, by int) {
	if count.Step != "" {
		c.adjustments = append(c.adjustments, adjustment{count, by})
	}
}

func (c *counter) countDelivery(change txn.AttemptChange) {
	a, delivery := change.Attempt, change.Mail.Delivery
	if delivery == change.Before.Delivery {
		return
	}
	if txn.StateOf(a).Accepted && !change.Before.Accepted {
		c.add(funnel.Of(a, funnel.Mailed, ""))
	}
	switch wasHeld := change.Before.Delivery == attempt.Held; {
	case delivery == attempt.Held:
		c.add(funnel.Of(a, funnel.Held, ""))
	case wasHeld && c.wasReissued(a):
		c.add(funnel.Of(a, funnel.Released, ""))
	case wasHeld:
		c.add(funnel.Of(a, funnel.Dropped, ""))
	case delivery == attempt.Delivered:
		c.add(funnel.Of(a, funnel.Delivered, ""))
	case delivery == attempt.Bounced || delivery == attempt.Unknown || delivery == attempt.Failed && c.isWanted(a):
		c.observe(funnel.Of(a, funnel.Undelivered, string(delivery)))
	}
}

func (c *counter) wasReissued(a *attempt.Attempt) bool {
	return slices.ContainsFunc(c.changes.NewMail, func(mail *txn.Mail) bool { return mail.Replaces == a.ID })
}

// isWanted tells a mail that failed from one that was replaced or cancelled.
func (c *counter) isWanted(a *attempt.Attempt) bool {
	for _, subscriber := range c.changes.Subscribers {
		if a.Flow == attempt.Newsletter && subscriber.Address.Key == a.Address.Key {
			return subscriber.IsOpen(a)
		}
	}
	return a.Reason != attempt.Replaced && a.Reason != attempt.Cancelled
}

func (c *counter) countEnd(change txn.AttemptChange) {
	switch a := change.Attempt; {
	case a.Status == change.Before.Status:
	case a.Status == attempt.Consumed:
		confirmed := funnel.Of(a, funnel.Confirmed, string(a.Answer.Method))
		confirmed.Took = a.EndedAt.Sub(a.RequestedAt)
		c.add(confirmed)
	// Held mail gets a new link if it is released, so its link has not really expired.
	case change.Before.Delivery != attempt.Held:
		c.observe(funnel.Of(a, funnel.Expired, string(a.Reason)))
	}
}

func (c *counter) countErasedHeldMail(erased address.Address) {
	for _, a := range c.changes.Tx.AttemptsOfAddress(erased) {
		if a.Mail.Delivery == attempt.Held && !isMove(a) {
			c.add(funnel.Of(a, funnel.Dropped, ""))
		}
	}
}

func (c *counter) countConsent(line consent.Event) {
	count := funnel.Count{Source: line.Source}
	if line.List != "" {
		count.Lists = []string{line.List}
	}
	switch {
	case line.Action == consent.Imported:
		count.Step = funnel.Imported
	// An imported opt-out is of a reader who left another tool, at another time.
	case line.Action == consent.OptOut && c.changes.Tx.Cause() != txn.Import && line.Source != consent.SourceMoved:
		count.Step = funnel.OptedOut
	default:
		return
	}
	c.add(count)
}

func (c *counter) countReaders(subscriber txn.SubscriberChange) {
	for _, subscription := range subscriber.Subscriptions {
		was, is := wasAndIsReader(subscriber, subscription.List)
		switch {
		case is == was || c.hasMoved(subscriber.ID, subscription.List):
		case is:
			c.add(funnel.Count{Step: funnel.Joined, Lists: []string{subscription.List}})
		default:
			c.add(funnel.Count{Step: funnel.Left, Lists: []string{subscription.List}})
		}
		stopped := funnel.Count{Step: funnel.Stopped, Lists: []string{subscription.List}}
		switch wasStopped, isStopped := was && subscriber.WasSuppressed, is && subscriber.Suppressed != ""; {
		case isStopped && !wasStopped:
			c.adjust(stopped, +1)
		case wasStopped && !isStopped:
			c.adjust(stopped, -1)
		}
	}
}
