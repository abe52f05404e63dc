package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

func (t Targets) finishRead(s *Subscriber, run *Run, step *Step, result Result, now time.Time) {
	c := &s.Contact
	switch {
	case c.ID != step.before.ID: // Reconciliation has found the contact meanwhile.
		*run = Run{}
	case step.before.FlagKnown && !c.FlagKnown: // The read may be from before the reader cleared the flag.
		*run = Run{}
	case !result.Found && c.ID != "":
		t.handleDeletion(s, now)
		*run = Run{}
	case !result.Found:
		run.missed++
		if run.missed == len(s.spellings()) {
			run.readAt, c.FlagKnown, c.FlagPending = step.began, false, false
		}
	case step.Action == Read:
		c.setID(result.ContactID, now)
		run.readAt, run.missed = step.began, 0
		readFlag(s, result.Flagged, now)
		if result.Flagged && s.Unsubscribed {
			c.noteFlag(FlagReport{c.ID, step.began.Add(-readLag), true})
		}
		c.NamePending = c.NamePending || t.lacksName(s, result.FirstName)
	default:
		run.topicsRead = true
		t.readTopics(s, result.OptedIn, now)
	}
}

// readFlag takes a set flag that the ledger does not know as an opt-out, even
// of somebody who has just confirmed: the read does not say which came first.
// Confirming again then works.
func readFlag(s *Subscriber, flagged bool, now time.Time) {
	c := &s.Contact
	if flagged && !c.FlagKnown && !s.Unsubscribed {
		s.optOut("", SourceRead, now)
	}
	for _, subscription := range s.Subscriptions {
		if flagged && subscription.IsImported() { // Another list's confirmation must not revive it.
			s.optOut(subscription.List, SourceRead, now)
		}
	}
	if c.FlagKnown && !flagged { // A webhook from the time when it was set may still arrive.
		c.OwnFlagUntil = later(c.OwnFlagUntil, now)
	}
	if flagged {
		c.FlagPending = c.FlagPending && c.OtherIDs != ""
	} else {
		c.FlagPending = c.FlagPending || s.Unsubscribed
	}
	if flagged && !c.FlagKnown {
		c.FlagKnownSince = now
	}
	c.FlagKnown = flagged
}

// lacksName is true only on the way to an opt-in.
// A name that the reader has confirmed replaces Resend's, but an imported one only fills a gap.
func (t Targets) lacksName(s *Subscriber, atResend string) bool {
	bringsName := func(p synced) bool { return p.pending() && (p.doubleOptIn() || atResend == "") }
	return s.FirstName != "" && s.FirstName != atResend && slices.ContainsFunc(t.with(s, consent.Confirmed), bringsName)
}

// readTopics never makes an opt-in pending. A topic that is not listed has never been set, or was deleted.
func (t Targets) readTopics(s *Subscriber, optedIn map[string]bool, now time.Time) {
	for _, p := range t.with(s, consent.Unsubscribed) {
		if optedIn[p.Target.Topic] {
			p.State.Topic, p.State.Segment = "", ""
		}
	}
	for _, p := range t.with(s, consent.Confirmed) {
		in, listed := optedIn[p.Target.Topic]
		switch {
		case p.topicDone() && listed && !in:
			s.optOut(p.List, SourceRead, now)
		case p.IsImported() && p.topicPending():
			readImportedTopic(s, p, in, listed, now)
		case in:
			p.State.Topic, p.State.TriedAt = p.Target.Topic, time.Time{}
		case p.State.TriedAt.IsZero():
			// Until an opt-in has been tried, "opt_out" is only the default.
		case !listed:
			p.State.TriedAt = time.Time{}
		case p.overdue(now):
			s.optOut(p.List, SourceOutcomeUnknown, now)
		}
	}
}
