package admin

import (
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/txn"
)

// isMove reports whether an attempt is only a change of address, and so no signup. A verification is counted
// as one whatever else it does.
func isMove(a *attempt.Attempt) bool { return a.Flow == attempt.Newsletter && a.IsMove() }

// hasMoved reports whether a subscriber has joined or left a list only in that its reader changed addresses.
// If the new address had the list already, or the old one did not, the list's size does change.
func (c *counter) hasMoved(subscriberID uuid.UUID, list string) bool {
	return slices.ContainsFunc(c.changes.Attempts, func(move txn.AttemptChange) bool {
		if !move.IsMove() || move.Status != attempt.Consumed {
			return false
		}
		var hasJoined, hasLeft, isEither bool
		for _, each := range c.changes.Subscribers {
			was, is := wasAndIsReader(each, list)
			isOld, isNew := each.ID == move.MovedFrom, each.Address.Key == move.Address.Key
			hasJoined, hasLeft = hasJoined || isNew && is && !was, hasLeft || isOld && was && !is
			isEither = isEither || each.ID == subscriberID && (isOld || isNew)
		}
		return hasJoined && hasLeft && isEither
	})
}

func wasAndIsReader(subscriber txn.SubscriberChange, list string) (was, is bool) {
	return slices.Contains(subscriber.WasConfirmed, list), subscriber.IsConfirmed(list) && !subscriber.Erased
}
