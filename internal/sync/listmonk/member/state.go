// Package member holds the rules that keep a subscriber at listmonk in step with the ledger.
// It does no I/O and reads no clock.
//
// listmonk's reads are never stale, and a subscription can be added or removed on condition that nobody has changed
// it. So every step follows a fresh read: first take in what the reader did there, then write what is left to write.
package member

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
)

// LandingTime is how long a write without an answer may take to land.
const LandingTime = 35 * time.Second

// These are the ledger's sources for an opt-out that came from listmonk.
const (
	SourceUnsubscribed = "listmonk:unsubscribed"
	SourceBlocklisted  = "listmonk:blocklisted"
	SourceDeleted      = "listmonk:deleted"
)

// State is what is known of a subscriber at listmonk. It is stored as JSON.
type State struct {
	// LeftAllPosition is that of the latest global opt-out that has been written.
	LeftAllPosition int `json:"left_all_position,omitzero"`
	// Blocklisted says that the subscriber is blocklisted, and that the ledger has a global opt-out for that.
	Blocklisted bool `json:"blocklisted,omitzero"`
	// MaybeEnabled says that we may have ended the blocklisting. One that is dated other than BlocklistedAt is then new.
	MaybeEnabled  bool      `json:"maybe_enabled,omitzero"`
	BlocklistedAt time.Time `json:"blocklisted_at,omitzero"`
	// MayLandUntil is how long a Create or an Enable that got no answer may still take effect.
	MayLandUntil time.Time `json:"may_land_until,omitzero"`
	// Profile is a digest of the name and the fields that have been written.
	Profile string `json:"profile,omitzero"`
	// Checks counts the changes that polls have seen. Only a read that began after the last of them resets it.
	Checks int `json:"checks,omitzero"`

	Lists map[string]ListState `json:"lists,omitempty"`
}

// ListState is what is known of one subscription. It holds only for the list at listmonk that it names.
type ListState struct {
	ID   int    `json:"id"`
	UUID string `json:"uuid"`
	// Written is the goal that has been reached, for the ledger's event at Position.
	Written  goal `json:"written,omitzero"`
	Position int  `json:"position,omitzero"`
	// Mailed says that the list's campaigns went to the subscriber at the last read.
	Mailed bool `json:"mailed,omitzero"`
	// Left says that the subscription is unsubscribed, and that this has been taken into account.
	Left bool `json:"left,omitzero"`
	// RemovalUntil is how long our removal of a suppressed address may still land. It must not pass for the operator's.
	RemovalUntil time.Time `json:"removal_until,omitzero"`
}

// Subscriber is a subscriber together with their state at listmonk. The rules change both.
type Subscriber struct {
	*consent.Subscriber
	State State
	// Events and Cancelled come from the opt-outs that the rules have found at listmonk. The caller stores them.
	Events    []consent.Event
	Cancelled []uuid.UUID

	// unchanged is the encoded state before any rule has run.
	unchanged string
}

// Open joins a subscriber to their stored state. One that is empty or damaged
// leaves everything pending, which is safe, because each write follows a read.
func Open(subscriber *consent.Subscriber, stored string, now time.Time) *Subscriber {
	s := &Subscriber{Subscriber: subscriber}
	if json.Unmarshal([]byte(stored), &s.State) != nil {
		s.State = State{}
	}
	if s.State.Lists == nil {
		s.State.Lists = map[string]ListState{}
	}
	s.unchanged = s.Encode()
	if latest := now.Add(LandingTime); consent.IsFuture(s.State.MayLandUntil, latest) { // The clock has been set back.
		s.State.MayLandUntil = latest
	}
	return s
}

// Encode returns the state as it is stored.
func (s *Subscriber) Encode() string {
	encoded, _ := json.Marshal(s.State) // Texts, numbers and times that were read from JSON cannot fail.
	return string(encoded)
}

// Changed reports whether the state differs from what was stored.
func (s *Subscriber) Changed() bool { return s.Encode() != s.unchanged }

// Restored forgets what a backup cannot know: the subscriber may have been put back on a list since, and left again.
func (s *Subscriber) Restored() {
	s.State.MaybeEnabled = s.State.Blocklisted
	for list, state := range s.State.Lists {
		state.Left = false
		s.State.Lists[list] = state
	}
}

func (s *Subscriber) clone() *Subscriber {
	clone := &Subscriber{Subscriber: s.Clone(), State: s.State, unchanged: s.unchanged}
	clone.State.Lists = maps.Clone(s.State.Lists)
	return clone
}

// optOut withdraws consent to a list, or to all if the list is empty.
func (s *Subscriber) optOut(list, source string, now time.Time) {
	events, cancelled := s.OptOut(list, source, now)
	s.Events, s.Cancelled = append(s.Events, events...), append(s.Cancelled, cancelled...)
}
