// Package contact holds the rules that keep a subscriber's contact at Resend in
// step with the ledger. It does no I/O and reads no clock.
//
// Resend has no conditional write, and its reads lag and carry no time. A topic that reads "opt_out" may be only the
// default. Its webhooks are late, doubled, unordered or lost, and they report our own writes too. So an opt-out is
// written at once, an opt-in only after a fresh read, and whatever stays uncertain counts as an opt-out.
package contact

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

const (
	// readLag is how long reads may lag behind a write. Two seconds have been seen.
	readLag = 5 * time.Second
	// landingTime is how long a write without an answer may take to land.
	landingTime = 35 * time.Second
	// StepTime bounds a step's requests, so that they fall well within landingTime.
	StepTime = 15 * time.Second
	// repeatWindow is how long an unanswered opt-in may be repeated. Later, it may
	// have landed and the reader may have left, and the repeat would overwrite that.
	repeatWindow = 120 * time.Second
	// readLifetime is how old a read may be when an opt-in relies on it.
	readLifetime = 30 * time.Second
)

// These are the ledger's sources for an opt-out that came from Resend.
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
	// Fields are the keys of the list's extra fields.
	Fields []string
	// Fault names a setting that is wrong. The list then gets no opt-ins, and
	// opt-outs only for the part that is not missing.
	Fault                        string
	TopicMissing, SegmentMissing bool
}

// Targets are the lists that are kept in step.
type Targets []Target

// synced is a subscription to a list that is kept in step.
type synced struct {
	*consent.Subscription
	Target Target
	State  *ListState
}

func (t Targets) with(s *Subscriber, status consent.Status) (found []synced) {
	for _, target := range t {
		if subscription := s.Subscription(target.List); subscription != nil && subscription.Status == status {
			found = append(found, synced{subscription, target, s.Contact.Lists[target.List]})
		}
	}
	return found
}

// decided are the subscriptions that are in the ledger, opt-outs first.
func (t Targets) decided(s *Subscriber) []synced {
	return append(t.with(s, consent.Unsubscribed), t.with(s, consent.Confirmed)...)
}

func (p synced) topicPending() bool { return p.Target.Topic != "" && p.State.Topic != p.Target.Topic }

func (p synced) segmentPending() bool {
	return p.Target.Segment != "" && p.State.Segment != p.Target.Segment
}

func (p synced) pending() bool { return p.topicPending() || p.segmentPending() }

func (p synced) topicDone() bool { return p.Target.Topic != "" && !p.topicPending() }

// IsWritten reports whether Resend has the subscriber's status on a list.
func (t Targets) IsWritten(s *Subscriber, list string) bool {
	return slices.ContainsFunc(t.decided(s), func(p synced) bool { return p.List == list && !p.pending() })
}

// IsManaged reports whether the ledger says anything of the subscriber.
// Anyone can sign up any address, so a signup alone gives Assent no say over a contact.
func IsManaged(s *consent.Subscriber) bool { return s != nil && s.LedgerLength > 0 }

// Refs names every contact of the subscriber: by ID where that is known, and
// otherwise by its likely spellings, since Resend tells letter cases apart.
func (s *Subscriber) Refs() []string {
	refs := []string{s.Contact.ID}
	if s.Contact.ID == "" {
		refs = s.spellings()
	}
	return append(refs, strings.Fields(s.Contact.OtherIDs)...)
}

func (s *Subscriber) spellings() []string {
	return slices.Compact([]string{s.Address.Wire(), s.Address.Key})
}

func (c *State) setID(id string, now time.Time) {
	if c.ID != id {
		c.ID, c.IDSince = id, now
	}
}

// readableAt is when reads show all of our writes.
func (c *State) readableAt() time.Time { return later(c.StaleUntil, c.MayLandUntil) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// longAgo is a time of trying at which an opt-in is too old to repeat.
func longAgo(now time.Time) time.Time { return now.Add(-2 * repeatWindow) }

// rewriteOptOuts makes every opt-out pending again.
func (s *Subscriber) rewriteOptOuts() {
	s.Contact.FlagPending = s.Contact.FlagPending || s.Unsubscribed
	for _, subscription := range s.Subscriptions {
		if state := s.Contact.Lists[subscription.List]; subscription.Status == consent.Unsubscribed {
			state.Topic, state.Segment = "", ""
		}
	}
}

// handleDeletion is for a stored ID whose contact no longer exists. If the contact may have had a list, somebody
// deleted it on purpose. It is then not made again without new consent, and an import does not count as that.
func (t Targets) handleDeletion(s *Subscriber, now time.Time) {
	s.Contact.ID, s.Contact.FlagKnown = "", false
	mayHaveHad := func(p synced) bool { return !p.pending() || !p.State.TriedAt.IsZero() || p.IsImported() }
	if slices.ContainsFunc(t.with(s, consent.Confirmed), mayHaveHad) {
		s.optOut("", SourceDeleted, now)
		return
	}
	for _, p := range t.with(s, consent.Confirmed) {
		p.State.Topic, p.State.Segment = "", ""
	}
}
