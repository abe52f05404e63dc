package member

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Remote is a subscriber as listmonk has them.
type Remote struct {
	ID          int
	Name        string
	Blocklisted bool
	UpdatedAt   time.Time
	// Subscriptions are by the list's ID.
	Subscriptions map[int]Subscription
}

// Subscription is a subscriber's place on a list at listmonk. One that is neither of the two waits for listmonk's opt-in.
type Subscription struct {
	Unsubscribed, Mailed bool
	UpdatedAt            time.Time
}

// Snapshot is what one read found under an address: nearly always one subscriber or none.
// Any after the first have another spelling of its domain, and only get opt-outs.
type Snapshot []Remote

func (seen Snapshot) first() (remote Remote, exists bool) {
	if len(seen) == 0 {
		return Remote{}, false
	}
	return seen[0], true
}

// HasUnsubscribes reports whether any of the subscribers has left any list.
func (seen Snapshot) HasUnsubscribes() bool {
	for _, remote := range seen {
		for _, there := range remote.Subscriptions {
			if there.Unsubscribed {
				return true
			}
		}
	}
	return false
}

// ShowsDeletion reports whether a reader who was getting campaigns is gone.
// They may have wiped their data on listmonk's page, so they are not added again without new consent.
func (t Targets) ShowsDeletion(s *Subscriber, seen Snapshot) bool {
	return len(seen) == 0 && slices.ContainsFunc(t.usable(), func(target Target) bool {
		return s.IsConfirmed(target.List) && s.stateOf(target).Mailed
	})
}

// takeIn records the opt-outs that a read shows, and notes which goals have been reached.
func (t Targets) takeIn(s *Subscriber, seen Snapshot, now time.Time) {
	if t.ShowsDeletion(s, seen) {
		s.optOut("", SourceDeleted, now)
	}
	remote, exists := seen.first()
	s.takeInBlocklisting(remote, now)
	if exists && !remote.Blocklisted { // Whatever got no answer has landed.
		s.State.MayLandUntil = time.Time{}
	}
	if s.Unsubscribed && (!exists || remote.Blocklisted) {
		s.State.LeftAllPosition = s.LeftAllPosition
	}
	for _, target := range t.usable() {
		s.takeInList(target, remote, now)
	}
}

// TakeInBeforeDeletion records the opt-outs that a reader has made, since confirming anew, on the subscriber that
// their erasure has yet to delete. A blocklisting counts by the unsubscribes that come with it, which have a date.
func (t Targets) TakeInBeforeDeletion(s *Subscriber, old Snapshot, now time.Time) {
	for _, remote := range old {
		for _, target := range t {
			for id, there := range remote.Subscriptions {
				switch {
				case !there.Unsubscribed || !s.hasLeft(target, there):
				case remote.Blocklisted:
					s.optOut("", SourceBlocklisted, now)
				case id == target.ID:
					s.optOut(target.List, SourceUnsubscribed, now)
				}
			}
		}
	}
}

// takeInBlocklisting treats one that the ledger does not know as a global opt-out, even if the reader
// has just confirmed: listmonk does not say when it happened. Confirming once more then ends it.
func (s *Subscriber) takeInBlocklisting(remote Remote, now time.Time) {
	state := &s.State
	if !remote.Blocklisted {
		state.Blocklisted, state.MaybeEnabled, state.BlocklistedAt = false, false, time.Time{}
		return
	}
	isKnown := state.Blocklisted && (!state.MaybeEnabled || remote.UpdatedAt.Equal(state.BlocklistedAt))
	if !isKnown && !s.Unsubscribed {
		s.optOut("", SourceBlocklisted, now)
	}
	state.Blocklisted, state.BlocklistedAt = true, remote.UpdatedAt.UTC()
	state.MaybeEnabled = state.MaybeEnabled && now.Before(state.MayLandUntil)
}

func (s *Subscriber) takeInList(target Target, remote Remote, now time.Time) {
	there, isOnList := remote.Subscriptions[target.ID]
	if there.Unsubscribed && s.hasLeft(target, there) {
		s.optOut(target.List, SourceUnsubscribed, now)
	}
	state := s.stateOf(target)
	state.Left, state.Mailed = there.Unsubscribed, there.Mailed && !remote.Blocklisted
	mayLand := now.Before(state.RemovalUntil) && !consent.IsFuture(state.RemovalUntil, now.Add(LandingTime))
	if !state.RemovalUntil.IsZero() && (!there.Mailed || !mayLand) {
		state.RemovalUntil, state.Written = time.Time{}, ""
	}
	want := s.goalOf(target)
	if want == mailed && state.Mailed || want == unsubscribed && (!isOnList || there.Unsubscribed) ||
		want == withheld && !there.Mailed && !s.lacksUnconfirmed(target, remote) {
		state.Written, state.Position = want, s.Subscription(target.List).Position
	}
	// Somebody who was on the list before Assent added them was not given it by this consent.
	state.Mailed = state.Mailed && state.Written == mailed
	s.setState(target, state)
}

// hasLeft reports whether a subscription that is unsubscribed at listmonk withdraws a confirmation.
// It does not if the reader has confirmed since.
func (s *Subscriber) hasLeft(target Target, there Subscription) bool {
	subscription, state := s.Subscription(target.List), s.stateOf(target)
	switch {
	case !s.IsConfirmed(target.List):
		return false
	case subscription.IsImported():
		return true
	case state.Left:
		return false
	}
	return state.Mailed && state.Position == subscription.Position || subscription.YieldsTo(there.UpdatedAt)
}
