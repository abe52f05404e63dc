package contact

import (
	"fmt"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// An import is not the reader's own act, so it gives way to whatever Resend holds.
// Its people first wait for a listing of the team, which finds their contacts in
// any letter case. Those with none go in a file to Resend's own import, and the
// others one by one, after everything that a reader has done.
//
// Resend reads a topic that was left and one that was never joined alike. So an
// imported reader is opted in only where it is clear that they have not left.

// Stage is how far an imported status has got on its way to Resend.
type Stage string

const (
	// Unlisted waits for a listing of Resend's contacts.
	Unlisted Stage = "unlisted"
	// Approved waits for that too, but the operator has said that the reader has not left the topic.
	Approved Stage = "approved"
	// Listed is synced by its own job. An opt-in must read the topic first.
	Listed Stage = "listed"
	// HasNotLeft may be opted in.
	HasNotLeft Stage = "clear"
	// MayHaveLeft waits for the operator's approval, or for the reader's own confirmation.
	MayHaveLeft Stage = "unclear"
)

// newFor is how long a topic can count as unused. The older it is, the likelier it was used in a way we cannot see.
const newFor = 7 * 24 * time.Hour

// IsNewTopic reports whether a topic made then is young enough to be judged unused.
func IsNewTopic(createdAt, now time.Time) bool { return now.Sub(createdAt) < newFor }

// LandedBy is when a request that got no answer has taken effect, if it ever does.
func LandedBy(sent time.Time) time.Time { return sent.Add(landingTime) }

func (p synced) doubleOptIn() bool { return p.Status == consent.Confirmed && !p.IsImported() }

func (p synced) fromImport() bool { return p.IsImported() || p.State.Stage != "" }

// stage starts over for another topic.
func (p synced) stage() Stage {
	if p.IsImported() && (p.State.Stage == "" || p.State.StageTopic != p.Target.Topic) {
		return Unlisted
	}
	return p.State.Stage
}

func (p synced) setStage(stage Stage) {
	p.State.Stage, p.State.StageTopic = stage, p.Target.Topic
}

// waits reports whether the subscription waits for a listing. An opt-in with a wrong setting is blocked instead.
func (p synced) waits() bool {
	return p.pending() && p.fromImport() && (p.stage() == Unlisted || p.stage() == Approved) &&
		(p.Target.Fault == "" || !p.IsImported())
}

func (p synced) isAt(stage Stage) bool {
	return p.IsImported() && p.topicPending() && p.stage() == stage
}

func (p synced) unread() bool { return p.isAt(Listed) }

func (p synced) unclear() bool { return p.isAt(MayHaveLeft) }

func (p synced) whyUnclear() string {
	return fmt.Sprintf("the topic of list %s reads opt_out at Resend, which may be its default "+
		"or this imported reader's choice, so they get no broadcast; "+
		"if the file shows everyone who has left the topic, import it again with --join-topic", p.List)
}

// isBacklog reports whether all that is pending comes from an import.
func (t Targets) isBacklog(s *Subscriber) bool {
	c, decided := s.Contact, t.decided(s)
	looksAgain := c.RewritePending || !c.CheckAt.IsZero()
	urgent := func(p synced) bool {
		needsLiftOrName := p.doubleOptIn() && (c.FlagKnown || c.NamePending)
		return p.pending() && !p.fromImport() || !p.pending() && looksAgain || needsLiftOrName
	}
	return !c.FlagPending && !slices.ContainsFunc(decided, urgent) && slices.ContainsFunc(decided, synced.fromImport)
}

// readImportedTopic neither overwrites an opt_out nor takes it for an opt-out.
func readImportedTopic(s *Subscriber, p synced, in, listed bool, now time.Time) {
	switch {
	case s.Contact.InFile || p.waits():
	case in:
		p.State.Topic, p.State.TriedAt = p.Target.Topic, time.Time{}
	case !p.unread() && !p.overdue(now):
	case !listed && s.Contact.OtherIDs == "":
		p.State.Stage, p.State.TriedAt = HasNotLeft, time.Time{}
	default:
		p.State.Stage, p.State.TriedAt = MayHaveLeft, time.Time{}
	}
}

// IsUnclear reports whether an imported reader is kept out of a list's topic, since they may have left it.
func (t Targets) IsUnclear(s *Subscriber, list string) bool {
	return slices.ContainsFunc(t.decided(s), func(p synced) bool { return p.List == list && p.unclear() })
}

// Approve records that, according to the operator, an imported reader has not left a list's topic.
// It reports whether that changes anything.
func (t Targets) Approve(s *Subscriber, list string) bool {
	for _, p := range t.with(s, consent.Confirmed) {
		switch {
		case p.List != list:
		case p.isAt(Unlisted):
			p.setStage(Approved)
			return true
		case p.unread() || p.unclear():
			p.setStage(HasNotLeft)
			return true
		}
	}
	return false
}

// IsKeptOut is IsUnclear for the topic that the list had when it was read, whatever the settings are now.
func (s *Subscriber) IsKeptOut(list string) bool {
	state := s.Contact.Lists[list]
	return state.Stage == MayHaveLeft && state.Topic != state.StageTopic
}
