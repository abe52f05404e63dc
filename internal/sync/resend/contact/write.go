package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Begin notes a step as if it would get no answer. That must be stored before
// the request leaves, so that a crash leaves the write in doubt and not forgotten.
func (t Targets) Begin(s *consent.Subscriber, step *Step, now time.Time) {
	c := &s.Contact
	step.before, step.ledgerLength, step.began = *c, s.LedgerLength, now
	if !step.Action.writes() {
		return
	}
	// An opt-in in doubt could land on top of this opt-out.
	c.RewriteOwed = c.RewriteOwed || step.Action.IsOptOut() && now.Before(c.DoubtUntil)
	c.DoubtUntil = now.Add(doubtTime)
	t.expectEchoes(s, step, c.DoubtUntil)

	switch step.Action {
	case Create:
		for _, p := range t.covered(s, step) {
			if p.unread() { // with no contact, there is no opt-out
				p.setStage(consent.Clear)
			}
		}
	case JoinTopics:
		for _, p := range t.covered(s, step) {
			if p.Sync.TriedAt.IsZero() {
				p.Sync.TriedAt = now
			}
		}
	case LiftFlag:
		// A lift in doubt is never repeated: a flag that is still set afterwards counts as a new opt-out.
		c.FlagKnown, c.CheckAt, c.FlagEchoUntil = false, now, later(c.FlagEchoUntil, now.Add(clockSlack))
	}
}

// expectEchoes marks until when webhooks may only repeat this step's opt-out.
func (t Targets) expectEchoes(s *consent.Subscriber, step *Step, until time.Time) {
	// A second contact's flag is never lifted, and any write to it may echo that.
	if step.Action == SetFlag || step.Action.IsOptOut() && step.before.OtherIDs != "" {
		s.Contact.FlagEchoUntil = until
	}
	for _, target := range t {
		named := slices.Contains(step.Topics, target.Topic)
		if subscription := s.Subscription(target.List); subscription != nil && (step.Action == LeaveTopics && named || step.Action == ShutOtherTopics && !named) {
			subscription.Sync.EchoUntil = until
		}
	}
}

// covered returns those of the step's subscriptions that have not changed since it began.
func (t Targets) covered(s *consent.Subscriber, step *Step) (same []placed) {
	for _, was := range step.covers {
		for _, p := range t.with(s, was.Status) {
			if p.List == was.List && p.ConfirmedAt.Equal(was.ConfirmedAt) && p.OptedOutAt.Equal(was.OptedOutAt) {
				same = append(same, p)
			}
		}
	}
	return same
}

// Finish takes in Resend's answer to a step that has begun.
func (t Targets) Finish(s *consent.Subscriber, run *Run, step *Step, result Result, optOut OptOut, now time.Time) {
	if !step.Action.writes() {
		// A read says nothing of a ledger that has moved since.
		if !result.Failed && step.ledgerLength == s.LedgerLength {
			t.finishRead(s, run, step, result, optOut, now)
		}
		return
	}
	if step.Action.IsOptOut() { // it may be written again since a file has landed, which a read before it did not see
		*run = Run{}
	}
	if result.OutcomeUnknown {
		return
	}
	c := &s.Contact
	c.DoubtUntil, c.QuietUntil = step.before.DoubtUntil, now.Add(quietTime)
	t.expectEchoes(s, step, later(c.DoubtUntil, c.QuietUntil))
	if step.Action == LiftFlag && c.CheckAt.Equal(step.began) {
		c.CheckAt = step.before.CheckAt
	}
	switch {
	case result.Failed:
		t.forgetTry(s, step)
	case step.Action.IsOptOut() && !slices.Equal(step.Refs, Refs(s)): // reconciliation has found a contact meanwhile
	case result.Found:
		t.finishWrite(s, run, step, result)
	case c.ID != step.before.ID: // a webhook has told of the deletion first
	case c.ID != "":
		t.forgetTry(s, step)
		t.gone(s, optOut)
		*run = Run{}
	case step.ledgerLength == s.LedgerLength:
		t.nothingToLeave(s)
	}
}

// forgetTry is for a definite refusal, which does not count as a try.
func (t Targets) forgetTry(s *consent.Subscriber, step *Step) {
	if step.Action == LiftFlag {
		s.Contact.FlagKnown = true
	}
	for _, p := range t.covered(s, step) {
		p.Sync.TriedAt = step.covers[slices.IndexFunc(step.covers, func(was consent.Subscription) bool { return was.List == p.List })].Sync.TriedAt
	}
}

func (t Targets) finishWrite(s *consent.Subscriber, run *Run, step *Step, result Result) {
	switch step.Action {
	case SetFlag:
		s.Contact.FlagOwed, s.Contact.FlagKnown = false, true
	case Create:
		s.Contact.ID = result.ContactID
	case SetName:
		s.Contact.NameOwed = s.FirstName != step.FirstName
	case ShutOtherTopics:
		run.topicsShut = true
	case ShutSegment:
		run.segmentsShut++
	}
	for _, p := range t.covered(s, step) {
		if step.Action == LeaveTopics || step.Action == JoinTopics {
			p.Sync.Topic, p.Sync.TriedAt = p.Target.Topic, time.Time{}
		} else {
			p.Sync.Segment = p.Target.Segment
		}
	}
}

// nothingToLeave settles the opt-outs of somebody who has no contact.
func (t Targets) nothingToLeave(s *consent.Subscriber) {
	s.Contact.FlagOwed, s.Contact.FlagKnown = false, false
	for _, p := range t.with(s, consent.Unsubscribed) {
		p.Sync.Topic, p.Sync.Segment = p.Target.Topic, p.Target.Segment
	}
}
