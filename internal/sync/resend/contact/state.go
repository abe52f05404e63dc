package contact

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
)

// State is what is known of a subscriber's contact at Resend. It is stored as JSON.
type State struct {
	ID string `json:"id,omitzero"`
	// IDSince is when the contact was found or made.
	IDSince time.Time `json:"id_since,omitzero"`
	// OtherIDs, separated by spaces, are contacts under other spellings of the address. They only get opt-outs.
	OtherIDs string `json:"other_ids,omitzero"`

	// The flag is Resend's global opt-out. FlagPending says that we must set it, for the opt-out at LeftAllPosition.
	FlagPending     bool `json:"flag_pending,omitzero"`
	LeftAllPosition int  `json:"left_all_position,omitzero"`
	// FlagKnown says that the flag is set, and that the ledger has that on record.
	FlagKnown bool `json:"flag_known,omitzero"`
	// FlagKnownSince dates that. A webhook about a flag that was clear before then says nothing.
	FlagKnownSince time.Time `json:"flag_known_since,omitzero"`
	// OwnFlagUntil is how long a webhook about a set flag may come from our own write.
	OwnFlagUntil time.Time `json:"own_flag_until,omitzero"`
	// FlagReports are the latest, oldest first.
	FlagReports []FlagReport `json:"flag_reports,omitempty"`

	// StaleUntil is how long reads may miss our last write.
	StaleUntil time.Time `json:"stale_until,omitzero"`
	// MayLandUntil is how long a write that got no answer may still take effect.
	MayLandUntil time.Time `json:"may_land_until,omitzero"`
	// RewritePending says that such a write may land on top of our opt-outs, so they must be written again.
	RewritePending bool `json:"rewrite_pending,omitzero"`
	// CheckAt is when the contact should be read and compared with the ledger, or zero.
	CheckAt time.Time `json:"check_at,omitzero"`

	// NamePending says that the contact lacks the subscriber's first name.
	NamePending bool `json:"name_pending,omitzero"`
	// FieldsDigest is that of the extra fields that were last written as the contact's properties.
	FieldsDigest string `json:"fields_digest,omitzero"`
	// InFile says that the subscriber is in a file for Resend's import, which may land at any time.
	InFile bool `json:"in_file,omitzero"`

	Lists map[string]*ListState `json:"lists,omitempty"`
}

// ListState is how far a subscription's status has reached Resend.
type ListState struct {
	// Position is the subscription's when this state began. A new status starts a new state.
	Position int `json:"position,omitzero"`
	// Topic and Segment are where the status has been written. It is pending
	// for any other, so a change of the settings needs no bookkeeping.
	Topic   string `json:"topic,omitzero"`
	Segment string `json:"segment,omitzero"`
	// TriedAt is when an opt-in was first written without an answer.
	TriedAt time.Time `json:"tried_at,omitzero"`
	// OwnOptOutUntil is how long a webhook about leaving the topic may come from our own write.
	OwnOptOutUntil time.Time `json:"own_opt_out_until,omitzero"`
	// Withheld says that a suppressed address has been taken out of Segment, and MayBeWithheld that this was tried.
	Withheld      bool `json:"withheld,omitzero"`
	MayBeWithheld bool `json:"may_be_withheld,omitzero"`
	// Stage is for a status that an import gave. It holds only for StageTopic.
	Stage      Stage  `json:"stage,omitzero"`
	StageTopic string `json:"stage_topic,omitzero"`
}

// Subscriber is a subscriber together with the state of their contact. The rules change both.
type Subscriber struct {
	*consent.Subscriber
	Contact State
	// Events and Cancelled come from the opt-outs that the rules have found at Resend. The caller stores them.
	Events    []consent.Event
	Cancelled []uuid.UUID

	// unchanged is the encoded state before any rule has run.
	unchanged string
}

// Open joins a subscriber to their stored state, which may be empty or older than the ledger.
// Whatever the ledger has gained since is pending, so a change of consent need not touch the state.
func Open(subscriber *consent.Subscriber, stored string, now time.Time) *Subscriber {
	s := &Subscriber{Subscriber: subscriber}
	damaged := stored != "" && json.Unmarshal([]byte(stored), &s.Contact) != nil
	if damaged {
		s.Contact = State{}
	}
	s.followLedger()
	s.unchanged = s.Encode()
	if damaged {
		s.assumeTheWorst(now)
	}
	if now.After(consent.EarliestClock) {
		s.correctTimes(now)
	}
	return s
}

// Encode returns the state as it is stored.
func (s *Subscriber) Encode() string {
	encoded, _ := json.Marshal(s.Contact) // Texts, numbers and times of our own clock cannot fail.
	return string(encoded)
}

// Changed reports whether the state differs from what Open gave.
func (s *Subscriber) Changed() bool { return s.Encode() != s.unchanged }

// Clone returns a copy on which rules can be tried out.
func (s *Subscriber) Clone() *Subscriber {
	clone := &Subscriber{Subscriber: s.Subscriber.Clone(), Contact: s.Contact, unchanged: s.unchanged}
	clone.Contact.Lists = make(map[string]*ListState, len(s.Contact.Lists))
	for list, state := range s.Contact.Lists {
		clone.Contact.Lists[list] = new(*state)
	}
	return clone
}

// followLedger makes each status pending that is newer than its state, and gives every subscription a state.
func (s *Subscriber) followLedger() {
	c := &s.Contact
	if c.LeftAllPosition != s.LeftAllPosition {
		c.LeftAllPosition, c.FlagPending = s.LeftAllPosition, true
	}
	if c.Lists == nil {
		c.Lists = map[string]*ListState{}
	}
	for _, subscription := range s.Subscriptions {
		if c.Lists[subscription.List] == nil {
			c.Lists[subscription.List] = &ListState{}
		}
		state := c.Lists[subscription.List]
		if state.Position == subscription.Position {
			continue
		}
		*state = ListState{Position: subscription.Position, OwnOptOutUntil: state.OwnOptOutUntil}
		if subscription.ImportedOptOut { // It can wait to learn whether there is a contact at all.
			state.Stage = Unlisted
		}
	}
}

// optOut withdraws consent to a list, or to all if the list is empty.
func (s *Subscriber) optOut(list, source string, now time.Time) {
	events, cancelled := s.OptOut(list, source, now)
	s.Events, s.Cancelled = append(s.Events, events...), append(s.Cancelled, cancelled...)
	s.followLedger()
}

// assumeTheWorst replaces a state that cannot be read, so that it neither blocks an opt-out nor overwrites one.
func (s *Subscriber) assumeTheWorst(now time.Time) {
	s.rewriteOptOuts()
	for _, subscription := range s.Subscriptions {
		if subscription.Status == consent.Confirmed {
			s.Contact.Lists[subscription.List].TriedAt = longAgo(now)
		}
	}
}

// correctTimes mends the times that a fast clock stored. Nobody knows when they were really set, so each takes its
// cautious value: a wait starts again, no webhook passes for our own, and an unanswered opt-in is too old to repeat.
func (s *Subscriber) correctTimes(now time.Time) {
	correct := func(stored *time.Time, longestWait time.Duration, to time.Time) {
		if consent.IsFuture(*stored, now.Add(longestWait)) {
			*stored = to
		}
	}
	c := &s.Contact
	correct(&c.StaleUntil, readLag, now.Add(readLag))
	correct(&c.CheckAt, readLag, now.Add(readLag))
	correct(&c.MayLandUntil, landingTime, now.Add(landingTime))
	correct(&c.FlagKnownSince, 0, time.Time{})
	correct(&c.OwnFlagUntil, landingTime, time.Time{})
	correct(&c.IDSince, 0, now)
	c.FlagReports = slices.DeleteFunc(c.FlagReports, func(r FlagReport) bool { return consent.IsFuture(r.At, now) })
	for _, state := range c.Lists {
		correct(&state.OwnOptOutUntil, landingTime, time.Time{})
		correct(&state.TriedAt, 0, longAgo(now))
	}
}
