package history

import (
	"strings"
	"sync"
	"time"
)

// Person is one address. They do one thing at a time, though some things twice at once.
type Person struct {
	Address string
	// Unreachable addresses are refused by the provider.
	Unreachable bool

	Ops []*Op
	// Mails have a link and a code, and Welcomes neither.
	Mails, Welcomes []*Mail
	Writes          []Write
	Notices         []*Notice
	// Heard is their standing once the outbox has drained, and Final after a reconciliation too. Both are by list.
	Heard, Final map[string]Standing

	// Arrival is signalled with each mail.
	Arrival chan struct{}
	mu      sync.Mutex
}

// IsMixed reports whether they use all features, on the list Letters.
func (p *Person) IsMixed() bool { return strings.HasPrefix(p.Address, MixedPrefix) }

// VictimPrefix starts the address of each person whom a flood signs up.
const VictimPrefix = "victim"

// Held is the Answer to a signup whose mail waits out a flood.
const Held = "held"

// IsVictim reports whether a flood has signed them up.
func (p *Person) IsVictim() bool { return strings.HasPrefix(p.Address, VictimPrefix) }

// Change is for any use of the fields during the run.
func (p *Person) Change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// Kind is what an operation asks for.
type Kind string

// The kinds.
const (
	SignUp    Kind = "sign up"
	Resend    Kind = "resend"
	OpenLink  Kind = "open link"
	ViewPage  Kind = "view page"
	Press     Kind = "press confirm"
	EnterCode Kind = "enter code"
	LookUp    Kind = "look up"
	MayMail   Kind = "ask eligibility"
	Leave     Kind = "leave"
	OneClick  Kind = "one-click"
	// LeaveAtResend happens on Resend's own page, and is no request to Assent.
	LeaveAtResend Kind = "leave at Resend"
	Verify        Kind = "verify"
	Consume       Kind = "consume"
	ReadAttempt   Kind = "read verification"
)

// Op is a request, which is repeated until it has a definite answer.
type Op struct {
	Kind Kind
	// List is empty for all lists.
	List string
	// Key is the idempotency key.
	Key string
	// Detail is described with each kind that has one.
	Detail string
	// Mail is the one whose link or code was used.
	Mail  *Mail
	Tries []Try
	// Answer is the gist of the last try's: a problem's code, a page's name, an ID or a state.
	Answer string
}

// Try has no status if no answer came.
type Try struct {
	Sent, Ended time.Time
	Status      int
}

// Sent is when the first try left.
func (o *Op) Sent() time.Time { return o.Tries[0].Sent }

// Last is the try with the definite answer.
func (o *Op) Last() Try { return o.Tries[len(o.Tries)-1] }

// Mail is one copy that reached a mailbox.
type Mail struct {
	At                     time.Time
	MessageID, Token, Code string
	// Path is its link's.
	Path string
}

// Write is a request that could make a contact at Resend mailable.
type Write struct {
	// Act is Create, JoinSegment, JoinTopic or Lift.
	Act            string
	List           string
	Arrived, Ended time.Time
	// Answered is false if the reply was dropped or a server error.
	Answered bool
}

// The acts.
const (
	Create      = "create"
	JoinSegment = "join segment"
	JoinTopic   = "join topic"
	Lift        = "lift flag"
)

// Notice is Resend's webhook about an opt-out.
type Notice struct {
	List string
	At   time.Time
	// Told is when Assent first took it, if ever.
	Told time.Time
}

// Standing is whether Assent allows a list's newsletter, and whether Resend would send it.
// Somebody is reachable who has the list's topic or is in its segment, and mailable with both.
type Standing struct {
	Allowed, Mailable, Reachable bool
	// AtListmonk says that listmonk would send it, and Known that either provider has the address. Both are only for Letters.
	AtListmonk, Known bool
}
