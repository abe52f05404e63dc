package contact

import (
	"slices"

	"github.com/assent-mail/assent/internal/consent"
)

// Resend knows nothing of a bounce at another relay, and its broadcasts would go on. So a suppressed
// address is taken out of its segments until the suppression is lifted. Its topics stay as they
// are, because the reader has not unsubscribed.

// nextWithholding takes a suppressed address out of one segment that it is still in.
func (t Targets) nextWithholding(s *Subscriber) (step Step, due bool) {
	if s.Suppressed == "" || s.Contact.ID == "" {
		return step, false
	}
	members := slices.DeleteFunc(t.with(s, consent.Confirmed), func(p synced) bool {
		return p.Target.Segment == "" || p.Target.SegmentMissing || p.segmentPending() || p.State.Withheld
	})
	if len(members) == 0 {
		return step, false
	}
	step = Step{Action: Withhold, Refs: []string{s.Contact.ID}}
	step.coverSegment(members[0].Target.Segment, members)
	return step, true
}

// endWithholding makes the segments pending again once the suppression is lifted.
func (t Targets) endWithholding(s *Subscriber) {
	for _, p := range t.with(s, consent.Confirmed) {
		if s.Suppressed == "" && (p.State.MayBeWithheld || p.State.Withheld) {
			p.State.Segment, p.State.MayBeWithheld, p.State.Withheld = "", false, false
		}
	}
}
