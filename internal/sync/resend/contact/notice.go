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

// HandleNotice applies a webhook. Whatever it cannot decide by the times, it leaves to a check.
func (t Targets) HandleNotice(s *Subscriber, notice Notice, now time.Time) {
	var needsCheck bool
	switch {
	case notice.Deleted:
		needsCheck = t.noticeDeletion(s, notice, now)
	case notice.Flagged == nil:
	case *notice.Flagged:
		needsCheck = t.noticeFlag(s, notice, now)
	default:
		needsCheck = s.noticeClearFlag(notice, now)
	}
	for _, target := range t {
		if in, changed := notice.OptedIn[target.Topic]; changed && target.Topic != "" {
			needsCheck = s.noticeTopic(target.List, in, notice.At, now) || needsCheck
		}
	}
	if needsCheck && IsManaged(s.Subscriber) && len(t) > 0 {
		s.Contact.CheckAt = now.Add(readLag)
	}
}

func (s *Subscriber) noticeTopic(list string, in bool, at, now time.Time) (needsCheck bool) {
	subscription, state := s.Subscription(list), s.Contact.Lists[list]
	switch {
	case subscription == nil:
		return false
	case in:
		return subscription.Status == consent.Unsubscribed || state.Stage == MayHaveLeft
	case at.After(state.OwnOptOutUntil) && subscription.YieldsTo(at):
		s.optOut(list, SourceWebhook, now)
	}
	return subscription.Status == consent.Confirmed
}

func (t Targets) noticeFlag(s *Subscriber, notice Notice, now time.Time) (needsCheck bool) {
	c := &s.Contact
	// With no targets Assent never lifts or reads the flag, so it cannot know that it has stayed set.
	ours := c.FlagKnown && len(t) > 0 || !notice.At.After(c.OwnFlagUntil)
	if !ours {
		for _, list := range s.ListsOlderThan(notice.At) {
			s.optOut(list, SourceWebhook, now)
			if list == "" {
				c.FlagKnown, c.FlagKnownSince = true, now
			}
		}
	}
	return !s.Unsubscribed
}

// noticeClearFlag forgets a flag that the reader has cleared at Resend.
// If it is then found set, they have left again, and a lift must not overwrite that.
func (s *Subscriber) noticeClearFlag(notice Notice, now time.Time) (needsCheck bool) {
	c := &s.Contact
	cleared := c.FlagKnown && c.OtherIDs == "" && (c.ID == "" || c.ID == notice.ContactID) &&
		notice.At.After(c.FlagKnownSince.Add(consent.ClockSlack))
	if cleared {
		c.FlagKnown, c.OwnFlagUntil = false, later(c.OwnFlagUntil, notice.At)
		c.StaleUntil = later(c.StaleUntil, now.Add(readLag))
	}
	return cleared || s.Unsubscribed
}

func (t Targets) noticeDeletion(s *Subscriber, notice Notice, now time.Time) (needsCheck bool) {
	c := &s.Contact
	// Another ID may be a contact that was erased before this subscriber came back.
	if len(t) > 0 && c.ID != notice.ContactID {
		isDeleted := func(id string) bool { return id == notice.ContactID }
		c.OtherIDs = strings.Join(slices.DeleteFunc(strings.Fields(c.OtherIDs), isDeleted), " ")
		return c.ID != ""
	}
	for _, list := range s.ListsOlderThan(notice.At) {
		s.optOut(list, SourceDeleted, now)
	}
	t.handleDeletion(s, now)
	return false
}
