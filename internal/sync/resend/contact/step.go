package contact

import (
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// Action is what a step does.
type Action int

// The actions that end a run, then the opt-outs, the reads and the opt-ins.
const (
	// Done: nothing is owed.
	Done Action = iota
	// Wait until Step.Until.
	Wait
	// Blocked: all that is owed waits for the operator to mend Step.Fault.
	Blocked
	// Unclear: what is owed may undo an opt-out, and waits for the operator to say. Step.Fault explains.
	Unclear
	// Gather: what is owed comes from an import, and waits for a listing or a file.
	Gather

	SetFlag
	LeaveTopics
	LeaveSegment

	Read
	ReadTopics

	Create
	// ShutOtherTopics opts out of every topic of the team but Step.Topics, before
	// a lift. Otherwise clearing the flag would revive them.
	ShutOtherTopics
	ShutSegment
	JoinSegment
	JoinTopics
	LiftFlag
	SetName
)

// Ends reports whether there is no request to make now.
func (a Action) Ends() bool { return a <= Gather }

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
	Until     time.Time
	Fault     string
	// Backlog is set if only an import is behind the step, which then gives way to all others.
	Backlog bool

	// covers holds the subscriptions that the step is for, as they were before it began.
	covers []consent.Subscription
	// before and ledgerLength are the subscriber as the step found it.
	before       consent.Contact
	ledgerLength int
	began        time.Time
}

// IsByID reports whether the first of Refs is the contact's stored ID. The step must have begun.
func (s *Step) IsByID() bool { return s.before.ID != "" }

// Result is what Resend answered.
type Result struct {
	// Failed is set unless the step took effect or found no contact. OutcomeUnknown says that it may have taken effect.
	Failed, OutcomeUnknown bool
	// Found is whether the contact is there. Of several Refs, it is about the first if that is an ID, else any.
	Found bool

	ContactID, FirstName string
	Flagged              bool
	// OptedIn has the topics that Resend lists for the contact.
	OptedIn map[string]bool
}

// Run is what one unbroken series of steps has learnt. It is never stored: after
// any wait or failure, and whenever the ledger moves, the contact is read again.
type Run struct {
	ledgerLength int
	// missed counts the spellings under which no contact was found.
	missed int
	// readAt is when the read left that told whether the contact exists.
	readAt       time.Time
	topicsRead   bool
	topicsShut   bool
	segmentsShut int
}

func (r *Run) refresh(s *consent.Subscriber, now time.Time) {
	if r.ledgerLength != s.LedgerLength || !r.readAt.IsZero() && now.Sub(r.readAt) > freshTime {
		*r = Run{ledgerLength: s.LedgerLength}
	}
}
