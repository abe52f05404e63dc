package consent

import (
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

const (
	// ReminderLifetime is the least that a reminder's link is given, as its reader is not waiting at their inbox.
	ReminderLifetime = 24 * time.Hour
	// latestReminder keeps a server that was off for long from reminding of signups that everyone has forgotten.
	latestReminder = 7 * 24 * time.Hour
	// reminderRecheck is the longest that a reminder waits before it looks again whether the first mail has gone.
	reminderRecheck = 10 * time.Minute
)

// PlanReminder notes when a signup that has just been opened gets its reminder. after is zero for a list that
// has none. A resend keeps the plan that there is, so that a signup has one reminder however many links it gets.
// A change of address gets none, as its reader may have left or been erased under the old address by then.
func (s *Subscriber) PlanReminder(signup *attempt.Attempt, after func(list string) time.Duration) {
	for _, list := range signup.ListKeys() {
		switch sub := s.Subscription(list); {
		case signup.Mail.Delivery == attempt.Held || signup.Origin.IsUnasked() || signup.IsMove() || after(list) == 0:
			sub.RemindAt = time.Time{}
		case signup.Origin == attempt.FromSignup:
			sub.RemindAt = signup.CreatedAt.Add(after(list))
		}
	}
}

// ReminderTime is when a list's open signup is to be repeated, or zero if never. The wait counts
// from when its mail went. Someone who is on the lists already is not reminded. The signup may be nil.
func (s *Subscriber) ReminderTime(signup *attempt.Attempt, after time.Duration, now time.Time) time.Time {
	if after == 0 || signup == nil || signup.Flow != attempt.Newsletter || signup.Origin.IsUnasked() {
		return time.Time{}
	}
	if !signup.IsWanted() || s.Suppressed != "" || s.HasConfirmedAll(s.StillOpen(signup)) {
		return time.Time{}
	}
	sent := signup.Mail.HandedOverAt
	if IsFuture(sent, now) {
		sent = signup.CreatedAt
	}
	switch due := sent.Add(after); signup.Mail.Delivery {
	case attempt.Queued, attempt.Paused:
		return now.Add(min(after, reminderRecheck))
	case attempt.Sent, attempt.Delivered:
		if now.Sub(due) < latestReminder {
			return due
		}
	}
	return time.Time{}
}
