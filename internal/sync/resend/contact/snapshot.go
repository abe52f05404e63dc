package contact

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Snapshot is what reconciliation saw of a managed subscriber's contact. It may be
// stale, so it leads to a check, or to an opt-out being written again.
type Snapshot struct {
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
	// LeftAtResend is an opt-out or a deletion that the ledger lacks.
	LeftAtResend Finding = "left_at_resend"
	// Unsure looks like that, but the snapshot may only lag behind our own write. A check will decide.
	Unsure Finding = "unsure"
	// Drifted means that Resend would mail somebody who has left.
	Drifted Finding = "opt_out_drifted"
	// NotWritten means that the ledger has something that was never written.
	NotWritten Finding = "not_yet_written"
)

// Compare judges a snapshot, and notes what the subscriber's sync must do about it.
func (t Targets) Compare(s *Subscriber, seen Snapshot, now time.Time) Finding {
	c := &s.Contact
	// A listing is the only way to find a contact under an unlikely spelling.
	if seen.ContactID != "" && !slices.Contains(s.Refs(), seen.ContactID) {
		if c.ID == "" {
			c.setID(seen.ContactID, now)
		} else {
			c.OtherIDs = strings.TrimSpace(c.OtherIDs + " " + seen.ContactID)
			c.noteFlag(FlagReport{seen.ContactID, now.Add(-readLag), seen.Flagged})
			s.rewriteOptOuts()
			// No check reads this contact. Later, a flag on it may be ours.
			if seen.Flagged && !s.Unsubscribed {
				s.optOut("", SourceRead, now)
				return LeftAtResend
			}
		}
	}
	finding := InStep
	if seen.ContactID != "" && s.Unsubscribed && !seen.Flagged || t.hasDrifted(s, seen) {
		s.rewriteOptOuts()
		finding = Drifted
	}
	leftTopic := func(p synced) bool {
		in, listed := seen.OptedIn[p.Target.Topic]
		return p.topicDone() && listed && !in
	}
	confirmed := t.with(s, consent.Confirmed)
	if slices.ContainsFunc(confirmed, func(p synced) bool { return p.unclear() && seen.OptedIn[p.Target.Topic] }) {
		c.CheckAt = later(c.CheckAt, now)
	}
	flagged := seen.Flagged && seen.ContactID == c.ID && !c.FlagKnown && !s.Unsubscribed
	if flagged || seen.Gone && len(confirmed) > 0 || slices.ContainsFunc(confirmed, leftTopic) {
		c.CheckAt = later(c.CheckAt, now)
		finding = LeftAtResend
		if now.Before(c.readableAt()) {
			finding = Unsure
		}
	}
	return finding
}

func (t Targets) hasDrifted(s *Subscriber, seen Snapshot) bool {
	return slices.ContainsFunc(t.with(s, consent.Unsubscribed), func(p synced) bool {
		inSegment := seen.Segment != "" && seen.Segment == p.Target.Segment
		return seen.OptedIn[p.Target.Topic] || inSegment && !t.needsSegment(s, seen.Segment)
	})
}

// Explains reports whether the ledger has a decision on a list of this segment. The subscriber may be nil.
func (t Targets) Explains(s *Subscriber, segment string) bool {
	return s != nil && slices.ContainsFunc(t.decided(s), func(p synced) bool { return p.Target.Segment == segment })
}

// SegmentsGiven are the segments that the subscriber was put in before some time, and should still be in.
func (t Targets) SegmentsGiven(s *Subscriber, before time.Time) (segments []string) {
	for _, p := range t.with(s, consent.Confirmed) {
		if segment := p.Target.Segment; segment != "" && !p.segmentPending() && !p.Target.SegmentMissing &&
			!p.State.MayBeWithheld && !s.Contact.StaleUntil.After(before.Add(readLag)) && !slices.Contains(segments, segment) {
			segments = append(segments, segment)
		}
	}
	return segments
}
