package contact

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Notice is what a webhook says of a contact. It can withdraw consent, and never grant it.
type Notice struct {
	// At is when it happened, by Resend's clock.
	At        time.Time
	ContactID string
	Deleted   bool
	// Flagged is nil if the notice does not say.
	Flagged *bool
	// OptedIn has the topics that changed.
	OptedIn map[string]bool
}

// Hear takes in a notice. Whatever it cannot judge by the times, it leaves to a check.
func (t Targets) Hear(s *consent.Subscriber, notice Notice, optOut OptOut, now time.Time) {
	var outcomeUnknown bool
	switch {
	case notice.Deleted:
		outcomeUnknown = t.hearDeleted(s, notice, optOut)
	case notice.Flagged == nil:
	case *notice.Flagged:
		outcomeUnknown = t.hearFlagged(s, notice, optOut)
	default:
		outcomeUnknown = s.Unsubscribed
	}
	for _, target := range t {
		if in, changed := notice.OptedIn[target.Topic]; changed && target.Topic != "" {
			outcomeUnknown = hearTopic(s.Subscription(target.List), in, notice.At, optOut) || outcomeUnknown
		}
	}
	if outcomeUnknown && IsManaged(s) && len(t) > 0 {
		s.Contact.CheckAt = now.Add(quietTime)
	}
}

func hearTopic(subscription *consent.Subscription, in bool, at time.Time, optOut OptOut) (outcomeUnknown bool) {
	switch {
	case subscription == nil:
		return false
	case in:
		return subscription.Status == consent.Unsubscribed || subscription.Sync.Stage == consent.Unclear
	case at.After(subscription.Sync.EchoUntil) && isOlder(subscription, at):
		optOut(subscription.List, SourceWebhook)
	}
	return subscription.Status == consent.Confirmed
}

func (t Targets) hearFlagged(s *consent.Subscriber, notice Notice, optOut OptOut) (outcomeUnknown bool) {
	c := &s.Contact
	// With no targets Assent never lifts or reads the flag, so it cannot know that it has stayed set.
	ours := c.FlagKnown && len(t) > 0 || !notice.At.After(c.FlagEchoUntil)
	if !ours && WithdrawOlder(s, notice.At, SourceWebhook, optOut) {
		c.FlagKnown = true
	}
	return !s.Unsubscribed
}

func (t Targets) hearDeleted(s *consent.Subscriber, notice Notice, optOut OptOut) (outcomeUnknown bool) {
	c := &s.Contact
	// Another ID may be a contact that was erased before this subscriber came back.
	if len(t) > 0 && c.ID != notice.ContactID {
		c.OtherIDs = strings.Join(slices.DeleteFunc(strings.Fields(c.OtherIDs), func(id string) bool { return id == notice.ContactID }), " ")
		return c.ID != ""
	}
	WithdrawOlder(s, notice.At, SourceDeleted, optOut)
	t.gone(s, optOut)
	return false
}

// WithdrawOlder applies a global opt-out that happened at some time, and reports
// whether it stands as one. If the reader has confirmed or signed up since, it
// withdraws only what is older.
func WithdrawOlder(s *consent.Subscriber, at time.Time, source string, optOut OptOut) bool {
	if !slices.ContainsFunc(s.Subscriptions, func(held *consent.Subscription) bool { return isLive(held) && !isOlder(held, at) }) {
		optOut("", source)
		return true
	}
	for _, held := range s.Subscriptions {
		if isOlder(held, at) {
			optOut(held.List, source)
		}
	}
	return false
}

func isLive(held *consent.Subscription) bool {
	return held.Status == consent.Confirmed || held.IsOpen()
}

// isOlder reports whether there is a confirmation or a signup to withdraw, from before an opt-out.
// A file's date is only a claim, and never outweighs one. Nor does a time from a wrong clock.
func isOlder(held *consent.Subscription, optOutAt time.Time) bool {
	since := held.MailedAt
	if held.Status == consent.Confirmed {
		since = held.ConfirmedAt
	}
	return isCarriedOver(held) || isLive(held) && (held.Misdated || since.Before(optOutAt.Add(clockSlack)))
}
