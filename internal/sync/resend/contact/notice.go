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
	// AfterErasure says that the address was once erased here, so a deletion may be our own.
	AfterErasure bool
	// AfterFirstLine says that a deletion is newer than the subscriber's first ledger line. For an imported reader
	// that line shows when the import ran, while their ConfirmedAt is only what the file said.
	AfterFirstLine bool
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
	if notice.Flagged != nil && !notice.Deleted {
		s.Contact.noteFlag(FlagReport{notice.ContactID, notice.At, *notice.Flagged})
		if at := s.Contact.lastFlagged(notice.ContactID); s.confirmedAnyBefore(at) {
			s.optOutByFlag(at, now)
		}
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

// confirmedBefore reports whether an opt-out with that date may be the reader's last word.
// It then wins, even if our own write could explain it.
func confirmedBefore(subscription *consent.Subscription, at time.Time) bool {
	return subscription.Status == consent.Confirmed && !subscription.IsImported() && subscription.ConfirmedAt.Before(at)
}

func (s *Subscriber) confirmedAnyBefore(at time.Time) bool {
	return slices.ContainsFunc(s.Subscriptions, func(sub *consent.Subscription) bool { return confirmedBefore(sub, at) })
}

func (s *Subscriber) noticeTopic(list string, in bool, at, now time.Time) (needsCheck bool) {
	subscription, state := s.Subscription(list), s.Contact.Lists[list]
	switch {
	case subscription == nil:
		return false
	case in:
		return subscription.Status == consent.Unsubscribed || state.Stage == MayHaveLeft
	case confirmedBefore(subscription, at), at.After(state.OwnOptOutUntil) && subscription.YieldsTo(at):
		s.optOut(list, SourceWebhook, now)
	}
	return subscription.Status == consent.Confirmed
}

func (t Targets) noticeFlag(s *Subscriber, notice Notice, now time.Time) (needsCheck bool) {
	c := &s.Contact
	// With no targets Assent never lifts or reads the flag, so it cannot know that it has stayed set.
	ours := c.FlagKnown && len(t) > 0 || !notice.At.After(c.OwnFlagUntil)
	// The flag that we know of may be another contact's.
	if !ours || !slices.Contains(s.Refs(), notice.ContactID) && s.confirmedAnyBefore(notice.At) {
		s.optOutByFlag(notice.At, now)
	}
	return !s.Unsubscribed
}

func (s *Subscriber) optOutByFlag(at, now time.Time) {
	for _, list := range s.ListsOlderThan(at) {
		s.optOut(list, SourceWebhook, now)
		if list == "" {
			s.Contact.FlagKnown, s.Contact.FlagKnownSince = true, now
		}
	}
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
	c, others := &s.Contact, strings.Fields(s.Contact.OtherIDs)
	isStored := len(t) == 0 || c.ID == notice.ContactID
	// Another ID may have been the reader's only contact, if we knew of none at the time.
	wasOnly := (c.ID == "" || notice.At.Before(c.IDSince.Add(readLag))) && !slices.Contains(others, notice.ContactID)
	wasImported := notice.AfterFirstLine && slices.ContainsFunc(s.Subscriptions, (*consent.Subscription).IsImported)
	if isStored || wasOnly && !notice.AfterErasure && (wasImported || s.confirmedAnyBefore(notice.At)) {
		for _, list := range s.ListsOlderThan(notice.At) {
			s.optOut(list, SourceDeleted, now)
		}
	}
	if isStored {
		t.handleDeletion(s, now)
	}
	c.OtherIDs = strings.Join(slices.DeleteFunc(others, func(id string) bool { return id == notice.ContactID }), " ")
	return c.ID != ""
}
