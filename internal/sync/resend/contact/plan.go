package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Next says what to do now. It also settles whatever needs no request.
func (t Targets) Next(s *consent.Subscriber, run *Run, now time.Time) Step {
	run.refresh(s, now)
	c := &s.Contact
	if c.RewriteOwed && !now.Before(c.DoubtUntil) {
		c.RewriteOwed = false
		oweOptOuts(s)
	}
	for _, p := range t.with(s, consent.Unsubscribed) {
		if !p.owed() { // if it drifts, it is as urgent as any
			p.Sync.Stage, p.Sync.StageTopic = "", ""
		}
	}
	backlog := t.isBacklog(s)
	step := t.next(s, run, backlog, now)
	step.Backlog = backlog
	return step
}

func (t Targets) next(s *consent.Subscriber, run *Run, backlog bool, now time.Time) Step {
	if step, owed := t.nextOptOut(s, backlog); owed {
		return step
	}

	c := &s.Contact
	joining := slices.DeleteFunc(t.with(s, consent.Confirmed), func(p placed) bool { return p.Target.Fault != "" })
	lifting := c.FlagKnown && slices.ContainsFunc(joining, placed.doubleOptIn)
	c.NameOwed = c.NameOwed && c.ID != "" && len(joining) > 0
	joining = slices.DeleteFunc(joining, func(p placed) bool { return !p.owed() || p.waits() || p.unclear() || p.carriedOver() && c.InBulk })
	// A check waits for a lift, whose own echoes would otherwise keep restarting it.
	checking := !lifting && !c.CheckAt.IsZero() && !now.Before(c.CheckAt)

	if len(joining) == 0 && !lifting && !checking {
		return t.idle(s)
	}
	if read, due := t.nextRead(s, run, checking, slices.ContainsFunc(joining, overdue(now)) || slices.ContainsFunc(joining, placed.unread)); due {
		if quiet := later(c.QuietUntil, c.DoubtUntil); now.Before(quiet) {
			return Step{Action: Wait, Until: quiet}
		}
		return read
	}
	if checking {
		if run.readAt.Before(c.CheckAt) { // it was asked for after this read
			*run = Run{}
		} else {
			c.CheckAt = time.Time{}
		}
		return t.next(s, run, backlog, now)
	}
	if lifting {
		if step, owed := t.nextShut(s, run); owed {
			return step
		}
	}
	return nextOptIn(s, joining)
}

func (t Targets) nextRead(s *consent.Subscriber, run *Run, checking, needsTopics bool) (step Step, due bool) {
	id := s.Contact.ID
	switch {
	case run.readAt.IsZero() && id == "":
		return Step{Action: Read, Refs: spellings(s)[run.missed:][:1]}, true
	case run.readAt.IsZero():
		return Step{Action: Read, Refs: []string{id}}, true
	default:
		return Step{Action: ReadTopics, Refs: []string{id}}, id != "" && (needsTopics || checking && !run.topicsRead && t.hasTopicToCheck(s))
	}
}

// nextOptOut reads nothing first: an opt-out is right whatever Resend holds.
func (t Targets) nextOptOut(s *consent.Subscriber, backlog bool) (step Step, owed bool) {
	step.Refs = Refs(s)
	if s.Contact.FlagOwed {
		step.Action = SetFlag
		return step, true
	}
	left := slices.DeleteFunc(t.with(s, consent.Unsubscribed), func(p placed) bool { return backlog && p.waits() })
	for _, p := range left {
		if p.topicOwed() && !p.Target.TopicMissing {
			step.Topics, step.covers = append(step.Topics, p.Target.Topic), append(step.covers, *p.Subscription)
		}
	}
	if len(step.Topics) > 0 {
		step.Action = LeaveTopics
		return step, true
	}
	for _, p := range left {
		switch {
		case !p.segmentOwed() || p.Target.SegmentMissing:
		case t.needsSegment(s, p.Target.Segment):
			p.Sync.Segment = p.Target.Segment
		default:
			step.Action, step.Segments, step.covers = LeaveSegment, []string{p.Target.Segment}, sharingSegment(left, p)
			return step, true
		}
	}
	return step, false
}

// needsSegment is for lists that share one.
func (t Targets) needsSegment(s *consent.Subscriber, segment string) bool {
	return slices.ContainsFunc(t.with(s, consent.Confirmed), func(p placed) bool { return p.Target.Segment == segment })
}

func sharingSegment(among []placed, with placed) (sharing []consent.Subscription) {
	for _, p := range among {
		if p.Target.Segment == with.Target.Segment {
			sharing = append(sharing, *p.Subscription)
		}
	}
	return sharing
}

// idle is the step when no consent is due to be written or read.
func (t Targets) idle(s *consent.Subscriber) Step {
	switch c := s.Contact; {
	case c.NameOwed:
		return Step{Action: SetName, Refs: []string{c.ID}, FirstName: s.FirstName}
	case c.RewriteOwed:
		return Step{Action: Wait, Until: c.DoubtUntil}
	case !c.CheckAt.IsZero():
		return Step{Action: Wait, Until: c.CheckAt}
	}
	step := Step{Action: Done}
	for _, p := range t.settled(s) {
		switch {
		case !p.owed():
		case p.waits() || p.carriedOver() && s.Contact.InBulk:
			return Step{Action: Gather}
		case p.Target.Fault != "" && step.Action != Blocked:
			step = Step{Action: Blocked, Fault: p.Target.Fault}
		case step.Action == Done:
			step = Step{Action: Unclear, Fault: p.whyUnclear()}
		}
	}
	return step
}

func (t Targets) hasTopicToCheck(s *consent.Subscriber) bool {
	return slices.ContainsFunc(t.settled(s), func(p placed) bool { return p.topicDone() || p.unclear() })
}

// overdue finds an opt-in that has been in doubt for too long to be repeated.
func overdue(now time.Time) func(placed) bool {
	return func(p placed) bool {
		return p.topicOwed() && !p.Sync.TriedAt.IsZero() && now.Sub(p.Sync.TriedAt) > retryInDoubtTime
	}
}

// nextShut leaves all that the reader has not confirmed anew, ahead of a lift.
func (t Targets) nextShut(s *consent.Subscriber, run *Run) (step Step, owed bool) {
	step.Refs = []string{s.Contact.ID}
	if !run.topicsShut {
		step.Action = ShutOtherTopics
		for _, p := range t.with(s, consent.Confirmed) {
			step.Topics = append(step.Topics, p.Target.Topic)
		}
		return step, true
	}
	var others []string
	for _, target := range t {
		if segment := target.Segment; segment != "" && !target.SegmentMissing && !t.needsSegment(s, segment) && !slices.Contains(others, segment) {
			others = append(others, segment)
		}
	}
	if run.segmentsShut < len(others) {
		step.Action, step.Segments = ShutSegment, others[run.segmentsShut:][:1]
		return step, true
	}
	return step, false
}

// nextOptIn follows a fresh read. With nothing left to join, it is the lift.
func nextOptIn(s *consent.Subscriber, joining []placed) Step {
	if s.Contact.ID == "" {
		// Creating a contact that exists would clear its flag, so this follows only a 404.
		step := Step{Action: Create, Refs: []string{s.Address.Wire()}, FirstName: s.FirstName}
		for _, p := range joining {
			if step.covers = append(step.covers, *p.Subscription); p.Target.Segment != "" && !slices.Contains(step.Segments, p.Target.Segment) {
				step.Segments = append(step.Segments, p.Target.Segment)
			}
		}
		return step
	}
	step := Step{Action: LiftFlag, Refs: []string{s.Contact.ID}}
	for _, p := range joining {
		if p.segmentOwed() {
			return Step{Action: JoinSegment, Refs: step.Refs, Segments: []string{p.Target.Segment}, covers: sharingSegment(joining, p)}
		}
		step.Action, step.Topics, step.covers = JoinTopics, append(step.Topics, p.Target.Topic), append(step.covers, *p.Subscription)
	}
	return step
}
