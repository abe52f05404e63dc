package contact

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Sighting is what reconciliation saw of a managed subscriber's contact. It may be
// stale, so it leads to a check, or to an opt-out being written again.
type Sighting struct {
	// ContactID and Flagged come from a listing, of the team or of Segment.
	ContactID string
	Flagged   bool
	Segment   string
	// Gone and OptedIn come from asking for the stored contact.
	Gone    bool
	OptedIn map[string]bool
}

// Finding is how Resend and the ledger differ, if they do.
type Finding string

// The findings.
const (
	InStep Finding = ""
	// LeftAtResend: an opt-out or a deletion that the ledger has not heard of.
	LeftAtResend Finding = "left_at_resend"
	// Unsure: it looks like that, but may only lag behind our own write. The check will tell.
	Unsure Finding = "unsure"
	// Drifted: Resend would mail somebody who has left.
	Drifted Finding = "opt_out_drifted"
	// Owed: the ledger has something that was never written.
	Owed Finding = "not_yet_written"
)

// Compare judges a sighting, and notes what the subscriber's sync must do about it.
func (t Targets) Compare(s *consent.Subscriber, seen Sighting, optOut OptOut, now time.Time) Finding {
	c := &s.Contact
	// A listing is the only way to find a contact under an unlikely spelling.
	if seen.ContactID != "" && !slices.Contains(Refs(s), seen.ContactID) {
		if c.ID == "" {
			c.ID = seen.ContactID
		} else {
			c.OtherIDs = strings.TrimSpace(c.OtherIDs + " " + seen.ContactID)
			oweOptOuts(s)
			// No check reads this contact. Later, a flag on it may be ours.
			if seen.Flagged && !s.Unsubscribed {
				optOut("", SourceRead)
				return LeftAtResend
			}
		}
	}
	finding := InStep
	if seen.ContactID != "" && s.Unsubscribed && !seen.Flagged || t.hasDrifted(s, seen) {
		oweOptOuts(s)
		finding = Drifted
	}
	leftTopic := func(p placed) bool {
		in, listed := seen.OptedIn[p.Target.Topic]
		return p.topicDone() && listed && !in
	}
	confirmed := t.with(s, consent.Confirmed)
	if slices.ContainsFunc(confirmed, func(p placed) bool { return p.unclear() && seen.OptedIn[p.Target.Topic] }) {
		c.CheckAt = later(c.CheckAt, now)
	}
	flagged := seen.Flagged && seen.ContactID == c.ID && !c.FlagKnown && !s.Unsubscribed
	if flagged || seen.Gone && len(confirmed) > 0 || slices.ContainsFunc(confirmed, leftTopic) {
		c.CheckAt = later(c.CheckAt, now)
		if finding = LeftAtResend; now.Before(later(c.QuietUntil, c.DoubtUntil)) {
			finding = Unsure
		}
	}
	return finding
}

func (t Targets) hasDrifted(s *consent.Subscriber, seen Sighting) bool {
	return slices.ContainsFunc(t.with(s, consent.Unsubscribed), func(p placed) bool {
		return seen.OptedIn[p.Target.Topic] || seen.Segment != "" && seen.Segment == p.Target.Segment && !t.needsSegment(s, seen.Segment)
	})
}

// Explains reports whether the ledger has a word on a list of this segment. The subscriber may be nil.
func (t Targets) Explains(s *consent.Subscriber, segment string) bool {
	return s != nil && slices.ContainsFunc(t.settled(s), func(p placed) bool { return p.Target.Segment == segment })
}

// SegmentsGiven are the segments that the subscriber was put in before some time, and should still be in.
func (t Targets) SegmentsGiven(s *consent.Subscriber, before time.Time) (segments []string) {
	for _, p := range t.with(s, consent.Confirmed) {
		if segment := p.Target.Segment; segment != "" && !p.segmentOwed() && !p.Target.SegmentMissing &&
			!s.Contact.QuietUntil.After(before.Add(quietTime)) && !slices.Contains(segments, segment) {
			segments = append(segments, segment)
		}
	}
	return segments
}
