package contact

import (
	"fmt"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// An import is no word of the reader's, so it gives way to whatever Resend holds.
// Its people first wait for a listing of the team, which finds their contacts in
// any letter case. Those with none go in a file to Resend's own import, and the
// others one by one, after everything that a reader has done.
//
// Resend reads a topic that was left and one that was never joined alike. So an
// imported reader is opted in only where it is clear that they have not left.

// newFor is how long a topic can pass for unused. With time, ways to leave it that no request shows grow likelier.
const newFor = 7 * 24 * time.Hour

// IsNewTopic reports whether a topic made then is young enough to be judged unused.
func IsNewTopic(createdAt, now time.Time) bool { return now.Sub(createdAt) < newFor }

// LandedBy is when a request that got no answer has taken effect, if it ever does.
func LandedBy(sent time.Time) time.Time { return sent.Add(doubtTime) }

func isCarriedOver(held *consent.Subscription) bool {
	return held.Status == consent.Confirmed && held.Basis == consent.CarriedOver
}

func (p placed) carriedOver() bool { return isCarriedOver(p.Subscription) }

func (p placed) doubleOptIn() bool { return p.Status == consent.Confirmed && !p.carriedOver() }

func (p placed) fromImport() bool { return p.carriedOver() || p.Sync.Stage != "" }

// stage starts over for another topic.
func (p placed) stage() consent.Stage {
	if p.carriedOver() && (p.Sync.Stage == "" || p.Sync.StageTopic != p.Target.Topic) {
		return consent.Unlisted
	}
	return p.Sync.Stage
}

func (p placed) setStage(stage consent.Stage) {
	p.Sync.Stage, p.Sync.StageTopic = stage, p.Target.Topic
}

// waits for a listing. An opt-in also needs sound settings.
func (p placed) waits() bool {
	return p.owed() && p.fromImport() && (p.stage() == consent.Unlisted || p.stage() == consent.Vouched) &&
		(p.Target.Fault == "" || !p.carriedOver())
}

func (p placed) isAt(stage consent.Stage) bool {
	return p.carriedOver() && p.topicOwed() && p.stage() == stage
}

func (p placed) unread() bool { return p.isAt(consent.Listed) }

func (p placed) unclear() bool { return p.isAt(consent.Unclear) }

func (p placed) whyUnclear() string {
	return fmt.Sprintf("the topic of list %s reads opt_out at Resend, which may be its default or this imported reader's choice, so they get no broadcast; "+
		"if the file shows everyone who has left the topic, import it again with --join-topic", p.List)
}

// isBacklog reports whether all that is owed comes from an import.
func (t Targets) isBacklog(s *consent.Subscriber) bool {
	c, settled := s.Contact, t.settled(s)
	looksAgain := c.RewriteOwed || !c.CheckAt.IsZero()
	urgent := func(p placed) bool {
		return p.owed() && !p.fromImport() || !p.owed() && looksAgain || p.doubleOptIn() && (c.FlagKnown || c.NameOwed)
	}
	return !c.FlagOwed && !slices.ContainsFunc(settled, urgent) && slices.ContainsFunc(settled, placed.fromImport)
}

// readImportedTopic neither overwrites an opt_out nor takes it for an opt-out.
func readImportedTopic(s *consent.Subscriber, p placed, in, listed bool, now time.Time) {
	switch {
	case s.Contact.InBulk || p.waits():
	case in:
		p.Sync.Topic, p.Sync.TriedAt = p.Target.Topic, time.Time{}
	case !p.unread() && !overdue(now)(p):
	case !listed && s.Contact.OtherIDs == "":
		p.Sync.Stage, p.Sync.TriedAt = consent.Clear, time.Time{}
	default:
		p.Sync.Stage, p.Sync.TriedAt = consent.Unclear, time.Time{}
	}
}

// IsUnclear reports whether an imported reader is kept out of a list's topic, since they may have left it.
func (t Targets) IsUnclear(s *consent.Subscriber, list string) bool {
	return slices.ContainsFunc(t.settled(s), func(p placed) bool { return p.List == list && p.unclear() })
}

// Vouch takes the operator's word that an imported reader has not left a list's topic. It reports whether that is news.
func (t Targets) Vouch(s *consent.Subscriber, list string) bool {
	for _, p := range t.with(s, consent.Confirmed) {
		switch {
		case p.List != list:
		case p.isAt(consent.Unlisted):
			p.setStage(consent.Vouched)
			return true
		case p.unread() || p.unclear():
			p.setStage(consent.Clear)
			return true
		}
	}
	return false
}
