package admin

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/txn"
)

// CountReminders is a hook that comes just before Statistics.Count. It counts reminders and what they won,
// and hides them and invitations from the funnel, where each mail stands for a reader's request.
// A confirmation after a reminder stays, since its signup was counted.
func CountReminders(changes *txn.Changes) {
	changes.Attempts = slices.DeleteFunc(changes.Attempts, func(change txn.AttemptChange) bool {
		if change.Origin != attempt.FromReminder {
			return change.Origin == attempt.FromInvitation
		}
		if txn.StateOf(change.Attempt).Accepted && !change.Before.Accepted {
			changes.Counts = append(changes.Counts, funnel.Of(change.Attempt, funnel.Reminded, ""))
		}
		isWon := change.Status == attempt.Consumed && change.Before.Status != attempt.Consumed
		if isWon {
			changes.Counts = append(changes.Counts, funnel.Of(change.Attempt, funnel.WonByReminder, ""))
		}
		return !isWon
	})
}
