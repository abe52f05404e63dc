package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Refresh makes the changes of state that need no request. Call it before Next.
func (t Targets) Refresh(s *Subscriber, run *Run, now time.Time) {
	*run = run.validAt(s, now)
	c := &s.Contact
	if c.RewritePending && !now.Before(c.MayLandUntil) {
		c.RewritePending = false
		s.rewriteOptOuts()
	}
	t.endWithholding(s)
	for _, p := range t.leaving(s) {
		if p.segmentPending() && !p.Target.SegmentMissing && t.needsSegment(s, p.Target.Segment) {
			p.State.Segment = p.Target.Segment
		}
		if !p.pending() { // If an imported opt-out drifts later, that is as urgent as any.
			p.State.Stage, p.State.StageTopic = "", ""
		}
	}
	if _, due := t.nextBeforeLift(s, *run); t.isFlagOvertaken(s) && !due {
		c.FlagPending = false
	}
	c.NamePending = c.NamePending && c.ID != "" && len(t.joinable(s)) > 0

	_, optOutDue := t.nextOptOut(s)
	_, readDue := t.nextRead(s, *run, now)
	switch {
	case optOutDue || readDue || !t.isCheckDue(s, now):
	case run.readAt.Before(c.CheckAt): // The check was asked for after this read, so it needs another.
		*run = Run{ledgerLength: s.LedgerLength}
	default:
		c.CheckAt = time.Time{}
	}
}

// Next says what to do now, and changes nothing.
func (t Targets) Next(s *Subscriber, run Run, now time.Time) Step {
	step := t.next(s, run.validAt(s, now), now)
	step.Backlog = t.isBacklog(s)
	return step
}

func (t Targets) next(s *Subscriber, run Run, now time.Time) Step {
	if step, due := t.nextOptOut(s); due {
		return step
	}
	joining, lifting := t.joining(s), t.isLifting(s)
	if len(joining) == 0 && !lifting && !t.isCheckDue(s, now) {
		return t.idle(s)
	}
	if read, due := t.nextRead(s, run, now); due {
		if readable := s.Contact.readableAt(); now.Before(readable) {
			return Step{Action: Wait, Until: readable}
		}
		return read
	}
	if step, due := t.nextBeforeLift(s, run); due && lifting {
		return step
	}
	if len(joining) > 0 || lifting {
		return nextOptIn(s, run, joining)
	}
	return t.idle(s)
}

// leaving are the opt-outs, but for those that may wait for a listing because nothing else is urgent.
func (t Targets) leaving(s *Subscriber) []synced {
	return slices.DeleteFunc(t.with(s, consent.Unsubscribed), func(p synced) bool { return p.waits() && t.isBacklog(s) })
}

// joinable are the confirmed lists whose settings are right.
func (t Targets) joinable(s *Subscriber) []synced {
	return slices.DeleteFunc(t.with(s, consent.Confirmed), func(p synced) bool { return p.Target.Fault != "" })
}

// joining are the opt-ins that can be written now.
func (t Targets) joining(s *Subscriber) []synced {
	return slices.DeleteFunc(t.joinable(s), func(p synced) bool {
		return !p.pending() || p.waits() || p.unclear() || p.IsImported() && s.Contact.InFile
	})
}

// isLifting reports whether the reader has confirmed since a global opt-out, and the contact has yet to follow.
func (t Targets) isLifting(s *Subscriber) bool {
	return s.Contact.FlagKnown && t.hasConfirmed(s) || t.isFlagOvertaken(s)
}

// isFlagOvertaken reports whether the reader has confirmed again before we had set the flag. Setting it only to
// clear it would overwrite a flag that the reader has set meanwhile, so the contact just leaves all else.
// The list need not be at Resend: the event of a flag that we set now would withdraw any confirmation.
// A second contact gets no opt-ins, and needs its flag.
func (t Targets) isFlagOvertaken(s *Subscriber) bool {
	c := &s.Contact
	return c.FlagPending && !c.FlagKnown && c.OtherIDs == "" && !s.Unsubscribed
}

func (t Targets) hasConfirmed(s *Subscriber) bool {
	return slices.ContainsFunc(t.joinable(s), synced.doubleOptIn)
}

// isCheckDue is false during a lift, whose own webhooks would otherwise keep restarting it.
func (t Targets) isCheckDue(s *Subscriber, now time.Time) bool {
	return !s.Contact.CheckAt.IsZero() && !now.Before(s.Contact.CheckAt) && !t.isLifting(s)
}

// nextOptOut needs no read first: an opt-out is right whatever Resend holds.
func (t Targets) nextOptOut(s *Subscriber) (step Step, due bool) {
	step.Refs = s.Refs()
	if s.Contact.FlagPending && !t.isFlagOvertaken(s) {
		step.Action = SetFlag
		return step, true
	}
	leaving := t.leaving(s)
	for _, p := range leaving {
		if p.topicPending() && !p.Target.TopicMissing {
			step.Topics = append(step.Topics, p.Target.Topic)
			step.cover(p)
		}
	}
	if len(step.Topics) > 0 {
		step.Action = LeaveTopics
		return step, true
	}
	for _, p := range leaving {
		if p.segmentPending() && !p.Target.SegmentMissing && !t.needsSegment(s, p.Target.Segment) {
			step.Action = LeaveSegment
			step.coverSegment(p.Target.Segment, leaving)
			return step, true
		}
	}
	return step, false
}

// needsSegment reports whether a confirmed list uses the segment, which lists may share.
func (t Targets) needsSegment(s *Subscriber, segment string) bool {
	return slices.ContainsFunc(t.with(s, consent.Confirmed), func(p synced) bool { return p.Target.Segment == segment })
}

// nextRead is the read that an opt-in, a lift or a check still lacks.
func (t Targets) nextRead(s *Subscriber, run Run, now time.Time) (step Step, due bool) {
	id := s.Contact.ID
	switch {
	case run.readAt.IsZero() && id == "":
		return Step{Action: Read, Refs: s.spellings()[run.missed:][:1]}, true
	case run.readAt.IsZero():
		return Step{Action: Read, Refs: []string{id}}, true
	}
	// An opt-in is never written blind: one that would change nothing could only overwrite an opt-out.
	blind := !run.created && !run.topicsRead
	forOptIn := slices.ContainsFunc(t.joining(s), func(p synced) bool {
		return blind && p.topicPending() || p.overdue(now) || p.unread()
	})
	forCheck := t.isCheckDue(s, now) && !run.topicsRead &&
		slices.ContainsFunc(t.decided(s), func(p synced) bool { return p.topicDone() || p.unclear() })
	return Step{Action: ReadTopics, Refs: []string{id}}, id != "" && (forOptIn || forCheck)
}

// overdue reports whether an opt-in has gone unanswered for too long to be repeated.
func (p synced) overdue(now time.Time) bool {
	return p.topicPending() && !p.State.TriedAt.IsZero() && now.Sub(p.State.TriedAt) > repeatWindow
}

// idle is the step when no consent is due to be written or read.
func (t Targets) idle(s *Subscriber) Step {
	if step, due := t.nextWithholding(s); due {
		return step
	}
	switch c := &s.Contact; {
	case c.NamePending:
		return Step{Action: SetName, Refs: []string{c.ID}, FirstName: s.FirstName}
	case c.RewritePending:
		return Step{Action: Wait, Until: c.MayLandUntil}
	case !c.CheckAt.IsZero():
		return Step{Action: Wait, Until: c.CheckAt}
	}
	step := Step{Action: Done}
	for _, p := range t.decided(s) {
		switch {
		case !p.pending():
		case p.waits() || p.IsImported() && s.Contact.InFile:
			return Step{Action: WaitForBulk}
		case p.Target.Fault != "" && step.Action != Blocked:
			step = Step{Action: Blocked, Fault: p.Target.Fault}
		case step.Action == Done:
			step = Step{Action: Unclear, Fault: p.whyUnclear()}
		}
	}
	if fields, due := t.nextFields(s); due && step.Action == Done {
		return fields
	}
	return step
}

// nextBeforeLift opts out of all that the reader has not confirmed again, since clearing the flag would revive it.
func (t Targets) nextBeforeLift(s *Subscriber, run Run) (step Step, due bool) {
	step.Refs = []string{s.Contact.ID}
	if !run.otherTopicsLeft {
		step.Action = LeaveOtherTopics
		for _, p := range t.with(s, consent.Confirmed) {
			step.Topics = append(step.Topics, p.Target.Topic)
		}
		return step, true
	}
	var others []string
	for _, target := range t {
		exists := target.Segment != "" && !target.SegmentMissing
		if exists && !t.needsSegment(s, target.Segment) && !slices.Contains(others, target.Segment) {
			others = append(others, target.Segment)
		}
	}
	if run.otherSegmentsLeft < len(others) {
		step.Action, step.Segments = LeaveOtherSegment, others[run.otherSegmentsLeft:][:1]
		return step, true
	}
	return step, false
}

// nextOptIn follows a fresh read. With nothing left to join, it is the lift.
func nextOptIn(s *Subscriber, run Run, joining []synced) Step {
	if s.Contact.ID == "" {
		// Creating a contact that exists would clear its flag, so this follows only a 404.
		step := Step{Action: Create, Refs: []string{s.Address.Wire()}, FirstName: s.FirstName}
		for _, p := range joining {
			step.cover(p)
			if p.Target.Segment != "" && !slices.Contains(step.Segments, p.Target.Segment) {
				step.Segments = append(step.Segments, p.Target.Segment)
			}
		}
		return step
	}
	step := Step{Action: LiftFlag, Refs: []string{s.Contact.ID}}
	if i := slices.IndexFunc(joining, synced.segmentPending); i >= 0 {
		step.Action = JoinSegment
		step.coverSegment(joining[i].Target.Segment, joining)
		return step
	}
	for _, p := range joining {
		step.Action, step.Topics = JoinTopics, append(step.Topics, p.Target.Topic)
		step.cover(p)
	}
	step.MayOverwrite = !run.created
	return step
}
