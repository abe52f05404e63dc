package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Begin records a step as if it would get no answer. Store that before the request is
// sent, so that after a crash the write's outcome is unknown and not forgotten.
func (t Targets) Begin(s *Subscriber, step *Step, now time.Time) {
	c := &s.Contact
	step.before, step.ledgerLength, step.began = *c, s.LedgerLength, now
	if !step.Action.writes() {
		return
	}
	// An unanswered opt-in could land on top of this opt-out.
	c.RewritePending = c.RewritePending || step.Action.IsOptOut() && now.Before(c.MayLandUntil)
	c.MayLandUntil = now.Add(landingTime)
	t.expectOwnWebhooks(s, step, c.MayLandUntil)

	switch step.Action {
	case SetFlag:
		// Assume that the flag was clear, so that the first report of a set one counts: it may be the reader's own.
		if !c.FlagKnown {
			c.noteFlag(FlagReport{At: now.Add(-consent.ClockSlack)})
		}
	case Create:
		for _, p := range t.covered(s, step) {
			if p.unread() { // With no contact, there can be no opt-out.
				p.setStage(HasNotLeft)
			}
		}
	case JoinTopics:
		for _, p := range t.covered(s, step) {
			if p.State.TriedAt.IsZero() {
				p.State.TriedAt = now
			}
		}
	case Withhold:
		for _, p := range t.covered(s, step) {
			p.State.MayBeWithheld = true
		}
	case LiftFlag:
		// An unanswered lift is never repeated: a flag that is still set afterwards counts as a new opt-out.
		c.FlagKnown, c.CheckAt = false, now
		c.OwnFlagUntil = later(c.OwnFlagUntil, now.Add(consent.ClockSlack))
	}
}

// expectOwnWebhooks records until when a webhook may only be reporting this step's opt-out.
func (t Targets) expectOwnWebhooks(s *Subscriber, step *Step, until time.Time) {
	// A second contact's flag is never lifted, and the webhook of any write to it may report that flag.
	if step.Action == SetFlag || step.Action.IsOptOut() && step.before.OtherIDs != "" {
		s.Contact.OwnFlagUntil = until
	}
	for _, target := range t {
		named := slices.Contains(step.Topics, target.Topic)
		left := step.Action == LeaveTopics && named || step.Action == LeaveOtherTopics && !named
		if state := s.Contact.Lists[target.List]; state != nil && left {
			state.OwnOptOutUntil = until
		}
	}
}

// covered returns those of the step's subscriptions that have not changed since it began.
func (t Targets) covered(s *Subscriber, step *Step) []synced {
	return slices.DeleteFunc(t.decided(s), func(p synced) bool {
		was, named := step.covers[p.List]
		return !named || was.Position != p.Position
	})
}

// Finish applies Resend's answer to a step that has begun.
func (t Targets) Finish(s *Subscriber, run *Run, step *Step, result Result, now time.Time) {
	if !step.Action.writes() {
		// A read says nothing of a ledger that has grown since.
		if !result.Failed && step.ledgerLength == s.LedgerLength {
			t.finishRead(s, run, step, result, now)
		}
		return
	}
	if step.Action.IsOptOut() { // It may be a rewrite after a file has landed, which an earlier read did not see.
		*run = Run{}
	}
	c := &s.Contact
	// Even if the step must be repeated, a flag that we have set must not pass for the reader's.
	if step.Action == SetFlag && result.Found {
		c.FlagKnown, c.FlagKnownSince = true, now
		if s.Unsubscribed { // Its own event may be lost, or be dated after the next confirmation.
			c.noteFlag(FlagReport{At: step.began, Set: true})
		}
	}
	if result.OutcomeUnknown {
		return
	}
	c.MayLandUntil, c.StaleUntil = step.before.MayLandUntil, now.Add(readLag)
	t.expectOwnWebhooks(s, step, c.readableAt())
	if step.Action == LiftFlag && c.CheckAt.Equal(step.began) {
		c.CheckAt = step.before.CheckAt
	}
	switch {
	case result.Failed:
		t.forgetTry(s, step)
	case step.Action.IsOptOut() && !slices.Equal(step.Refs, s.Refs()): // Reconciliation has found a contact meanwhile.
	case result.Found:
		t.finishWrite(s, run, step, result, now)
	case c.ID != step.before.ID: // A webhook has reported the deletion first.
	case c.ID != "":
		t.forgetTry(s, step)
		t.handleDeletion(s, now)
		*run = Run{}
	case step.ledgerLength == s.LedgerLength:
		t.nothingToLeave(s)
	}
}

// forgetTry is for a definite refusal, which does not count as a try.
func (t Targets) forgetTry(s *Subscriber, step *Step) {
	if step.Action == LiftFlag {
		s.Contact.FlagKnown = true
	}
	for _, p := range t.covered(s, step) {
		p.State.TriedAt = step.covers[p.List].TriedAt
	}
}

func (t Targets) finishWrite(s *Subscriber, run *Run, step *Step, result Result, now time.Time) {
	switch step.Action {
	case SetFlag:
		s.Contact.FlagPending = false
	case Create:
		s.Contact.setID(result.ContactID, now)
		run.created = true
	case SetName:
		s.Contact.NamePending = s.FirstName != step.FirstName
	case SetFields:
		s.Contact.FieldsDigest = step.fieldsDigest()
	case LeaveOtherTopics:
		run.otherTopicsLeft = true
	case LeaveOtherSegment:
		run.otherSegmentsLeft++
	}
	for _, p := range t.covered(s, step) {
		if step.Action == LeaveTopics || step.Action == JoinTopics {
			p.State.Topic, p.State.TriedAt = p.Target.Topic, time.Time{}
		} else {
			p.State.Segment, p.State.Withheld = p.Target.Segment, step.Action == Withhold
		}
	}
}

// nothingToLeave completes the opt-outs of somebody who has no contact.
func (t Targets) nothingToLeave(s *Subscriber) {
	s.Contact.FlagPending, s.Contact.FlagKnown = false, false
	for _, p := range t.with(s, consent.Unsubscribed) {
		p.State.Topic, p.State.Segment = p.Target.Topic, p.Target.Segment
	}
}
