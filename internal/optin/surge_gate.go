package optin

import (
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// Allowance limits the mail that anonymous signups can cause, and releases what it has held.
type Allowance struct {
	*shared
	leases leaseHolder
}

// ChallengePolicy says when an anonymous visitor must bring a proof of work.
type ChallengePolicy string

// The policies. The zero value asks for none.
const (
	ChallengeInASurge ChallengePolicy = "auto"
	ChallengeAlways   ChallengePolicy = "always"
)

// SolutionLife is how long a solution is remembered as used. No challenge may last longer.
const SolutionLife = time.Hour

const meterEntry = "surge"

// Visitor is who asks for a mail.
type Visitor struct {
	IP string
	// Network is the surge.NetworkOf the IP address, or empty if networks are not limited.
	Network string
	Trust   Trust
	// Solution names a challenge that the caller has seen solved. It counts once.
	Solution string
	// Waits says that the visitor cannot solve one, and would rather have the mail held.
	Waits bool
	// WantsReason is for an operator, who is then told as a LinkHolder is why no mail was sent.
	WantsReason bool
}

// Hold tells a visitor that their mail is held. It is the same for every address, also for one that is due no mail.
type Hold struct {
	// Ticket is nil if waiting in line would not help: a proof of work is
	// always due and the request had none, so only the operator can release the mail.
	Ticket *Ticket
}

// Trust is what is known of a visitor.
type Trust int

// Only anonymous visitors are challenged and held.
const (
	Anonymous Trust = iota
	// LinkHolder has shown a link that was mailed to the address.
	LinkHolder
	// APIClient has an API key, and no cooldown.
	APIClient
	// Operator is signed in to the console, and has no cooldown either.
	Operator
)

func (v Visitor) isLimited(to address.Address) bool {
	return v.Trust == Anonymous && isCounted(to)
}

func solutionID(v Visitor) string { return "solution " + v.Solution }

func (s *Allowance) gateScope(v Visitor, to address.Address, c *countedRequest) (scope txn.Scope) {
	if v.isLimited(to) && s.SurgePerHour > 0 && !c.isLeased {
		scope = txn.Entries(meterEntry)
	}
	if v.Solution != "" {
		scope.Add(txn.Once(solutionID(v)))
	}
	return scope
}

// admitted is what the allowance makes of a request.
type admitted struct {
	// state is the one that its mail starts in.
	state store.JobState
	// admission is the zero value for a request that is not counted.
	admission surge.Admission
	// replaces and ticketKind go into the Ticket, if the mail is held.
	replaces   uuid.UUID
	ticketKind ticketKind
	// nextLease is part of the result, so that it is used only once its transaction has committed.
	nextLease *surge.Lease
}

// surgeRequest hashes the keys, which is best done before the transaction.
func (s *Allowance) surgeRequest(v Visitor, to address.Address, id uuid.UUID) surge.Request {
	if !v.isLimited(to) || s.SurgePerHour == 0 {
		return surge.Request{}
	}
	return surge.Request{Network: s.surgeKey(v.Network), Mailbox: s.surgeKey(to.Mailbox()), ID: id}
}

func (s *Allowance) surgeKey(name string) surge.Key {
	if name == "" {
		return 0
	}
	return max(surge.Key(s.keyedHash("@surge "+name)), 1)
}

// keyedHash is keyed so that nobody can pick a name that shares another's count.
func (s *Allowance) keyedHash(text string) uint64 {
	hash, _ := strconv.ParseUint(s.Keys.Fingerprint(text), 16, 64) // A fingerprint is 16 hex digits.
	return hash
}

// gate counts a request against the allowance. It reads nothing of the address, so its answer reveals nothing.
func (s *Allowance) gate(tx *txn.Tx, v Visitor, to address.Address, c *countedRequest) (admitted, error) {
	if !v.isLimited(to) || c.isLeased {
		return admitted{state: store.Ready, admission: c.admission}, nil
	}
	request := c.Request
	var meter *surge.Meter
	if s.SurgePerHour > 0 {
		meter = s.meterIn(tx)
		meter.Settle(c.endedLease)
		if !meter.HasRoom(surge.Request{Network: request.Network}) {
			meter.NoteFlood()
		}
	}
	request.Solved = v.Solution != "" && !tx.WasSeen(solutionID(v))
	entered, err := s.enter(meter, request, v.Waits)
	if request.Solved {
		tx.MarkSeen(solutionID(v), tx.Now.Add(SolutionLife))
	}
	if c.renews {
		entered.nextLease = meter.Lease(c.ID)
	}
	return entered, err
}

// enter applies the challenge policy, and then the allowance. The meter is nil if there is no allowance.
func (s *Allowance) enter(meter *surge.Meter, request surge.Request, waits bool) (admitted, error) {
	unsolved := !request.Solved && s.isChallenging(meter, request.Network)
	switch {
	case unsolved && !waits:
		return admitted{}, ErrChallengeDue
	case unsolved && s.Challenge == ChallengeAlways:
		return admitted{state: store.Unsolved}, nil
	case meter == nil:
		return admitted{state: store.Ready}, nil
	}
	request.Solved = request.Solved || !s.AsksForWork()
	switch admission := meter.Admit(request); {
	case unsolved:
		return admitted{state: store.Unsolved, admission: admission}, nil
	case admission.IsHeld():
		return admitted{state: store.Held, admission: admission}, nil
	default:
		return admitted{state: store.Ready, admission: admission}, nil
	}
}

// AsksForWork reports whether a proof of work is ever due.
func (s *Allowance) AsksForWork() bool {
	return s.Challenge == ChallengeAlways || s.Challenge == ChallengeInASurge
}

func (s *Allowance) isChallenging(meter *surge.Meter, network surge.Key) bool {
	if s.Challenge == ChallengeInASurge {
		return meter != nil && !meter.HasRoom(surge.Request{Network: network})
	}
	return s.Challenge == ChallengeAlways
}

// holdOf returns nil for mail that goes at once.
func (s *Allowance) holdOf(to address.Address, entered admitted) *Hold {
	switch {
	case entered.state == store.Ready:
		return nil
	case entered.state == store.Unsolved && s.Challenge == ChallengeAlways:
		return &Hold{}
	default:
		return &Hold{Ticket: s.newTicket(to, entered)}
	}
}

// Pretend answers a bot that filled the honeypot as a signup would. It spends no allowance and stores nothing.
func (s *Allowance) Pretend(ctx context.Context, email string, v Visitor) (*Hold, error) {
	to, _ := address.Parse(email) // A bot is not told of its mistakes.
	if !isCounted(to) {
		return nil, nil
	}
	s.Observe(funnel.Count{Step: funnel.Skipped, Flow: attempt.Newsletter, Detail: funnel.Honeypot})
	meter, err := s.loadMeter(ctx)
	if err != nil {
		return nil, err
	}
	request := s.surgeRequest(v, to, uuid.Nil)
	// Such a bot is not challenged, so it is answered as if it had solved.
	request.Solved = v.Solution != "" || !v.Waits
	entered, err := s.enter(meter, request, v.Waits)
	if err != nil {
		return nil, err
	}
	entered.ticketKind = decoyTicket
	return s.holdOf(to, entered), nil
}

// meterIn must be called only if there is an allowance.
func (s *Allowance) meterIn(tx *txn.Tx) *surge.Meter {
	return txn.Entry[surge.Meter](tx, meterEntry).Advance(s.SurgePerHour, tx.Now)
}

// loadMeter returns a copy, or nil if there is no allowance.
func (s *Allowance) loadMeter(ctx context.Context) (*surge.Meter, error) {
	if s.SurgePerHour == 0 {
		return nil, nil
	}
	var meter surge.Meter
	err := s.Commits.LoadEntry(ctx, meterEntry, &meter)
	return meter.Advance(s.SurgePerHour, s.Commits.Now()), err
}

// IsChallengeDue reports whether a signup from the network needs a proof of work. That may change at any time.
func (s *Allowance) IsChallengeDue(ctx context.Context, network string) (bool, error) {
	meter, err := s.loadMeter(ctx)
	return s.isChallenging(meter, s.surgeKey(network)), err
}

// AllowanceStatus is the state of the allowance. It is the zero value if there is none.
type AllowanceStatus struct {
	// Holding says that anonymous signups' mail is being held.
	Holding bool
	// Room is how many more signups would be mailed at once.
	Room int
}

// Status reads the state of the allowance.
func (s *Allowance) Status(ctx context.Context) (AllowanceStatus, error) {
	meter, err := s.loadMeter(ctx)
	if meter == nil || err != nil {
		return AllowanceStatus{}, err
	}
	return AllowanceStatus{Holding: meter.IsHolding(), Room: meter.Room()}, nil
}
