// Package contact holds the rules that keep a subscriber's contact at Resend in
// step with the ledger. It does no I/O and reads no clock.
//
// Resend has no conditional write, its reads lag and carry no time, a topic that
// reads "opt_out" may be only the default, and its webhooks are late, doubled,
// unordered or lost, and echo our own writes. So opt-outs are written blind and
// at once, while an opt-in is written only after a fresh read, and anything
// doubtful counts as an opt-out.
package contact

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

const (
	// quietTime is how long reads may lag behind a write. Two seconds have been seen.
	quietTime = 5 * time.Second
	// doubtTime is how long a write without an answer may take to land.
	doubtTime = 35 * time.Second
	// StepTime bounds a step's requests, so that they fall well within doubtTime.
	StepTime = 15 * time.Second
	// retryInDoubtTime is how long an opt-in in doubt may be repeated. Later, the
	// reader could have had it and left, and the repeat would overwrite that.
	retryInDoubtTime = 120 * time.Second
	// freshTime is how long a read can stand behind an opt-in.
	freshTime = 30 * time.Second
	// clockSlack allows for Resend's clock being behind ours.
	clockSlack = 2 * time.Second
)

// What the ledger names as the source of an opt-out that came from Resend.
const (
	SourceWebhook        = "resend:webhook"
	SourceRead           = "resend:read"
	SourceOutcomeUnknown = "resend:in_doubt"
	SourceDeleted        = "resend:contact_deleted"
	SourceComplaint      = "resend:complaint"
)

// Target is where a list is at Resend: a topic, a segment or both.
type Target struct {
	List, Topic, Segment string
	// Fault names a setting that is wrong. The list then gets no opt-ins, and
	// opt-outs only for the part that is not missing.
	Fault                        string
	TopicMissing, SegmentMissing bool
}

// Targets are the lists that are kept in step.
type Targets []Target

// OptOut withdraws consent to a list, or to all when list is empty, with all that follows from it.
type OptOut func(list, source string)

// placed is a subscription and its list's target.
type placed struct {
	*consent.Subscription
	Target Target
}

func (t Targets) with(s *consent.Subscriber, status consent.Status) (found []placed) {
	for _, target := range t {
		if subscription := s.Subscription(target.List); subscription != nil && subscription.Status == status {
			found = append(found, placed{subscription, target})
		}
	}
	return found
}

// settled are those that the ledger has a word on, opt-outs first.
func (t Targets) settled(s *consent.Subscriber) []placed {
	return append(t.with(s, consent.Unsubscribed), t.with(s, consent.Confirmed)...)
}

func (p placed) topicOwed() bool { return p.Target.Topic != "" && p.Sync.Topic != p.Target.Topic }

func (p placed) segmentOwed() bool {
	return p.Target.Segment != "" && p.Sync.Segment != p.Target.Segment
}

func (p placed) owed() bool { return p.topicOwed() || p.segmentOwed() }

func (p placed) topicDone() bool { return p.Target.Topic != "" && !p.topicOwed() }

// IsManaged reports whether the ledger says anything of the subscriber. A mere
// signup is a stranger's claim, and gives Assent no say over a contact.
func IsManaged(s *consent.Subscriber) bool { return s != nil && s.LedgerLength > 0 }

// Refs names every contact of the subscriber: by ID where that is known, and
// otherwise by its likely spellings, since Resend tells letter cases apart.
func Refs(s *consent.Subscriber) []string {
	refs := []string{s.Contact.ID}
	if s.Contact.ID == "" {
		refs = spellings(s)
	}
	return append(refs, strings.Fields(s.Contact.OtherIDs)...)
}

func spellings(s *consent.Subscriber) []string {
	return slices.Compact([]string{s.Address.Wire(), s.Address.Key})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// oweOptOuts has every opt-out written again.
func oweOptOuts(s *consent.Subscriber) {
	s.Contact.FlagOwed = s.Contact.FlagOwed || s.Unsubscribed
	for _, subscription := range s.Subscriptions {
		if subscription.Status == consent.Unsubscribed {
			subscription.Sync.Topic, subscription.Sync.Segment = "", ""
		}
	}
}

// gone takes note that the contact with the stored ID is no more. If it may have
// been given a list, somebody deleted it, and it is not made again without new consent, which an import is not.
func (t Targets) gone(s *consent.Subscriber, optOut OptOut) {
	s.Contact.ID, s.Contact.FlagKnown = "", false
	if slices.ContainsFunc(t.with(s, consent.Confirmed), func(p placed) bool { return !p.owed() || !p.Sync.TriedAt.IsZero() || p.carriedOver() }) {
		optOut("", SourceDeleted)
		return
	}
	for _, p := range t.with(s, consent.Confirmed) {
		p.Sync.Topic, p.Sync.Segment = "", ""
	}
}
