package optin

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// SendReminders is a maintenance task. It repeats, once, the signups that were mailed and not confirmed.
func (s *Signups) SendReminders(ctx context.Context, _ *maintenance.Position) (more bool, err error) {
	if !s.Commits.Agenda(ctx).MayHaveReminders() {
		return false, nil
	}
	due, err := s.Store.SubscribersToRemind(ctx, s.Commits.Now(), maintenance.BatchSize)
	if err != nil || len(due) == 0 {
		return false, err
	}
	meter, err := s.allowance.loadMeter(ctx)
	if err != nil {
		return false, err
	}
	var scope txn.Scope
	for _, subscriber := range due {
		scope.Add(s.attempts.mailingScope(subscriber.Address))
	}
	reminders, err := txn.Run(ctx, s.Commits, scope.Alone(), func(tx *txn.Tx) (reminders []attempt.Attempt, _ error) {
		for _, subscriber := range tx.Subscribers() {
			for _, subscription := range subscriber.Subscriptions {
				reminder := s.remindIfDue(tx, subscriber, subscription, meter)
				if reminder != nil {
					reminders = append(reminders, *reminder)
				}
			}
		}
		return reminders, nil
	})
	for i := range reminders {
		s.Log.InfoContext(ctx, "reminder queued", s.attempts.LogAttrs(&reminders[i]))
	}
	return true, err
}

// remindIfDue issues a subscription's reminder, puts it off, or drops it. The meter is nil if there is no allowance.
func (s *Signups) remindIfDue(
	tx *txn.Tx, subscriber *consent.Subscriber, subscription *consent.Subscription, meter *surge.Meter,
) *attempt.Attempt {
	if subscription.RemindAt.IsZero() || subscription.RemindAt.After(tx.Now) {
		return nil
	}
	signup := tx.Attempt(subscription.OpenSignup)
	due := subscriber.ReminderTime(signup, s.remindAfter(subscription.List), tx.Now)
	if due.IsZero() || due.After(tx.Now) {
		subscription.RemindAt = due
		return nil
	}
	subscription.RemindAt = time.Time{}

	tally := s.tally(tx, signup.Address, attempt.Newsletter)
	mayBeFlood := signup.Admission != "" && meter != nil && meter.WasFlooded(signup.RequestedAt)
	if mayBeFlood || s.Blocked.Blocks(signup.Address) || tally.Wait(s.MailboxPerDay, tx.Now) > 0 {
		return nil
	}
	tally.Add(tx.Now)
	request := signup.Request
	request.Origin, request.Lists = attempt.FromReminder, s.Lists.StillOffered(subscriber.StillOpen(signup))
	reminder := openSignup(tx, s.attempts.newDraft(), request, max(signup.Lifetime(), consent.ReminderLifetime))
	subscriber.PlanReminder(reminder, s.remindAfter)
	return reminder
}

// remindAfter is zero for a list that asks for no reminder, or takes no signups any more.
func (s *Signups) remindAfter(key string) time.Duration {
	list := s.Lists.GetActive(key)
	if list == nil {
		return 0
	}
	return list.RemindAfter
}
