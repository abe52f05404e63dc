package contact

import (
	"time"

	"github.com/assent-mail/assent/internal/field"
)

// Action is what a step does.
type Action int

// The actions that end a run come first, then the opt-outs, the reads and the opt-ins.
const (
	// Done means that nothing is pending.
	Done Action = iota
	// Wait lasts until Step.Until.
	Wait
	// Blocked means that all that is pending waits for the operator to mend Step.Fault.
	Blocked
	// Unclear means that an imported opt-in may undo an opt-out, so the operator must decide. Step.Fault explains.
	Unclear
	// WaitForBulk means that what is pending comes from an import, and waits for a listing or a file.
	WaitForBulk

	SetFlag
	LeaveTopics
	LeaveSegment

	Read
	ReadTopics

	Create
	// LeaveOtherTopics opts out of every topic of the team except Step.Topics. Lifting the flag would revive them.
	LeaveOtherTopics
	LeaveOtherSegment
	JoinSegment
	JoinTopics
	LiftFlag
	// Withhold takes a suppressed address out of a segment.
	Withhold
	SetName
	SetFields
)

// Ends reports whether there is no request to make now.
func (a Action) Ends() bool { return a <= WaitForBulk }

// IsOptOut reports whether the action is urgent, and is retried for ever.
func (a Action) IsOptOut() bool { return SetFlag <= a && a <= LeaveSegment }

func (a Action) writes() bool { return a.IsOptOut() || a >= Create }

// Step is the next thing to do for a contact.
type Step struct {
	Action Action
	// Refs are contact IDs or addresses. Only an opt-out has more than one.
	Refs     []string
	Topics   []string
	Segments []string
	// FirstName goes with Create and SetName.
	FirstName string
	Fields    field.Values
	Until     time.Time
	Fault     string
	// Backlog is set if the step is only for an import. It then gives way to all others.
	Backlog bool

	// MayOverwrite is set for an opt-in or a lift on a contact that was there before. The reader may have
	// left since this very confirmation, which only a webhook, or Resend's log of them, can show.
	MayOverwrite bool

	// covers has the lists that the step is for, with their states from before it began.
	covers map[string]ListState
	// before and ledgerLength are the subscriber as the step found it.
	before       State
	ledgerLength int
	began        time.Time
}

// IsByID reports whether the first of Refs is the contact's stored ID. The step must have begun.
func (s *Step) IsByID() bool { return s.before.ID != "" }

func (s *Step) cover(p synced) {
	if s.covers == nil {
		s.covers = map[string]ListState{}
	}
	s.covers[p.List] = *p.State
}

// coverSegment makes the step about one segment, and so about all the lists that share it.
func (s *Step) coverSegment(segment string, among []synced) {
	s.Segments = []string{segment}
	for _, p := range among {
		if p.Target.Segment == segment {
			s.cover(p)
		}
	}
}

// Result is what Resend answered.
type Result struct {
	// Failed is set unless the step took effect or found no contact. OutcomeUnknown says that it may have taken effect.
	Failed, OutcomeUnknown bool
	// Found is whether the contact exists. Of several Refs, it is about the first if that is an ID, and otherwise any.
	// After a failure it says that an earlier one of them was found and written to.
	Found bool

	ContactID, FirstName string
	Flagged              bool
	// OptedIn has the topics that Resend lists for the contact.
	OptedIn map[string]bool
}

// Run is what one unbroken series of steps has learnt. It is never stored: after
// any wait or failure, and whenever the ledger grows, the contact is read again.
type Run struct {
	ledgerLength int
	// missed counts the spellings under which no contact was found.
	missed int
	// readAt is when the read began that showed whether the contact exists.
	readAt time.Time
	// created says that this run made the contact, which then has no topics to read.
	created           bool
	topicsRead        bool
	otherTopicsLeft   bool
	otherSegmentsLeft int
}

// validAt returns the run, or a new one if what it has learnt is out of date.
func (r Run) validAt(s *Subscriber, now time.Time) Run {
	if r.ledgerLength != s.LedgerLength || !r.readAt.IsZero() && now.Sub(r.readAt) > readLifetime {
		return Run{ledgerLength: s.LedgerLength}
	}
	return r
}
