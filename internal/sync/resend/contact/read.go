package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

func (t Targets) finishRead(s *consent.Subscriber, run *Run, step *Step, result Result, optOut OptOut, now time.Time) {
	c := &s.Contact
	switch {
	case c.ID != step.before.ID: // reconciliation has found the contact meanwhile
		*run = Run{}
	case !result.Found && c.ID != "":
		t.gone(s, optOut)
		*run = Run{}
	case !result.Found:
		if run.missed++; run.missed == len(spellings(s)) {
			run.readAt, c.FlagKnown = step.began, false
		}
	case step.Action == Read:
		c.ID, run.readAt, run.missed = result.ContactID, step.began, 0
		readFlag(s, result.Flagged, optOut, now)
		c.NameOwed = c.NameOwed || t.lacksName(s, result.FirstName)
	default:
		run.topicsRead = true
		t.readTopics(s, result.OptedIn, optOut, now)
	}
}

// readFlag takes a set flag that the ledger does not know as an opt-out, even
// of somebody who has just confirmed: the read does not say which came first.
// Confirming again then works.
func readFlag(s *consent.Subscriber, flagged bool, optOut OptOut, now time.Time) {
	c := &s.Contact
	if flagged && !c.FlagKnown && !s.Unsubscribed {
		optOut("", SourceRead)
	}
	for _, held := range s.Subscriptions {
		if flagged && isCarriedOver(held) { // another list's confirmation must not revive it
			optOut(held.List, SourceRead)
		}
	}
	if c.FlagKnown && !flagged { // news from the time it was set may still arrive
		c.FlagEchoUntil = later(c.FlagEchoUntil, now)
	}
	c.FlagKnown, c.FlagOwed = flagged, s.Unsubscribed && (!flagged || c.OtherIDs != "" && c.FlagOwed)
}

// lacksName is true only on the way to an opt-in. A name that the reader has confirmed replaces Resend's, and a file's only fills a gap.
func (t Targets) lacksName(s *consent.Subscriber, atResend string) bool {
	return s.FirstName != "" && s.FirstName != atResend && slices.ContainsFunc(t.with(s, consent.Confirmed), func(p placed) bool {
		return p.owed() && (p.doubleOptIn() || atResend == "")
	})
}

// readTopics never makes an opt-in owed. A topic that is not listed has never been set, or is no more.
func (t Targets) readTopics(s *consent.Subscriber, optedIn map[string]bool, optOut OptOut, now time.Time) {
	for _, p := range t.with(s, consent.Unsubscribed) {
		if optedIn[p.Target.Topic] {
			p.Sync.Topic, p.Sync.Segment = "", ""
		}
	}
	for _, p := range t.with(s, consent.Confirmed) {
		in, listed := optedIn[p.Target.Topic]
		switch {
		case p.topicDone() && listed && !in:
			optOut(p.List, SourceRead)
		case p.carriedOver() && p.topicOwed():
			readImportedTopic(s, p, in, listed, now)
		case p.Sync.TriedAt.IsZero():
			// Until an opt-in has been tried, "opt_out" is only the default.
		case in:
			p.Sync.Topic, p.Sync.TriedAt = p.Target.Topic, time.Time{}
		case !listed:
			p.Sync.TriedAt = time.Time{}
		case overdue(now)(p):
			optOut(p.List, SourceOutcomeUnknown)
		}
	}
}
