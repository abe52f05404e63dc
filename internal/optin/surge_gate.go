package optin

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// Allowance limits the mail that anonymous signups can cause, and releases what it has held.
type Allowance struct{ *shared }

// ChallengePolicy says when a stranger must bring a proof of work.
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
	// OnHold, if set, is called when any mail will be held. It is called in
	// the same way for every address, also for one that is due no mail.
	OnHold func(Hold)
}

// Hold is what a visitor is told when their mail is held.
type Hold struct {
	// Ticket is nil if waiting in line would not help: a proof of work is
	// always due and the request had none, so only the operator can release the mail.
	Ticket *Ticket
}

// Trust is what is known of a visitor.
type Trust int

// Only strangers are challenged and held.
const (
	Anonymous Trust = iota
	// LinkHolder has shown a link that was mailed to the address.
	LinkHolder
	// APIClient has an API key, and no cooldown.
	APIClient
)

func (v Visitor) isAnonymousTo(to address.Address) bool {
	return v.Trust == Anonymous && to.TestRun() == ""
}

func solutionID(v Visitor) string { return "solution " + v.Solution }

// gateScope is what gate needs.
func (s *Allowance) gateScope(v Visitor, to address.Address) (scope txn.Scope) {
	if v.isAnonymousTo(to) && s.SurgePerHour > 0 {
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
	// replaces becomes the Ticket's Replaces.
	replaces uuid.UUID
}

// surgeRequest hashes the keys, which is best done before the transaction. The ID is the new attempt's.
func (s *Allowance) surgeRequest(v Visitor, to address.Address, id uuid.UUID) surge.Request {
	if !v.isAnonymousTo(to) || s.SurgePerHour == 0 {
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

// gate counts a request. It looks at nothing that is known of the address, so its answer tells nothing of that.
func (s *Allowance) gate(tx *txn.Tx, v Visitor, to address.Address, request surge.Request) (admitted, error) {
	if !v.isAnonymousTo(to) {
		return admitted{state: store.Ready}, nil
	}
	var meter *surge.Meter
	if s.SurgePerHour > 0 {
		meter = s.meterIn(tx)
	}
	request.Solved = v.Solution != "" && !tx.WasSeen(solutionID(v))
	entered, err := s.enter(meter, request, v.Waits)
	if request.Solved {
		tx.MarkSeen(solutionID(v), tx.Now.Add(SolutionLife))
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

// reportHold calls the visitor's OnHold, if the request's mail is held.
func (s *Allowance) reportHold(v Visitor, to address.Address, entered admitted) {
	if entered.state == store.Ready || v.OnHold == nil {
		return
	}
	var hold Hold
	if entered.state != store.Unsolved || s.Challenge != ChallengeAlways {
		hold.Ticket = s.newTicket(to, entered)
	}
	v.OnHold(hold)
}

// Pretend tells a visitor of a hold as a signup would, and counts and stores nothing. It is for bots that filled the honeypot.
func (s *Allowance) Pretend(ctx context.Context, v Visitor, to address.Address) error {
	meter, err := s.loadMeter(ctx)
	if err != nil {
		return err
	}
	request := s.surgeRequest(v, to, uuid.Nil)
	// Such a bot is not challenged, so it is answered as if it had solved.
	request.Solved = v.Solution != "" || !v.Waits
	entered, err := s.enter(meter, request, v.Waits)
	if err == nil {
		s.reportHold(v, to, entered)
	}
	return err
}

// meterIn needs the scope of meterEntry, and an allowance.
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

// IsChallengeDue reports whether a signup from the network needs a proof of work. One that follows may find it otherwise.
func (s *Allowance) IsChallengeDue(ctx context.Context, network string) (bool, error) {
	meter, err := s.loadMeter(ctx)
	return s.isChallenging(meter, s.surgeKey(network)), err
}

// AllowanceStatus is how the allowance stands. It is the zero value if there is none.
type AllowanceStatus struct {
	// Holding says that anonymous signups' mail is being held.
	Holding bool
	// Room is how many more signups would be mailed at once.
	Room int
}

// Status reads how the allowance stands.
func (s *Allowance) Status(ctx context.Context) (AllowanceStatus, error) {
	meter, err := s.loadMeter(ctx)
	if meter == nil || err != nil {
		return AllowanceStatus{}, err
	}
	return AllowanceStatus{Holding: meter.IsHolding(), Room: meter.Room()}, nil
}

// hold keeps a new signup's mail back.
func hold(tx *txn.Tx, a *attempt.Attempt, state store.JobState) {
	tx.Job(a.Mail.EventID).State, a.Mail.Delivery = state, attempt.Held
}

// openSignups are those that a request would take the place of, with nil for a list that has none.
func openSignups(tx *txn.Tx, request *attempt.Request) []*attempt.Attempt {
	open := make([]*attempt.Attempt, len(request.Lists))
	for i, wording := range request.Lists {
		if subscription := tx.Subscriber(request.Address.Key).Subscription(wording.List); subscription != nil {
			open[i] = tx.Attempt(subscription.OpenSignup)
		}
	}
	return open
}

// repeatsHeld reports whether all that a request asks for is in mail that is still held.
func repeatsHeld(tx *txn.Tx, request *attempt.Request) bool {
	return !slices.ContainsFunc(openSignups(tx, request), func(open *attempt.Attempt) bool { return open == nil || open.Mail.Delivery != attempt.Held })
}

// listsToHold narrows a request whose mail will be held. It leaves out a list whose link still works,
// which the new signup would end, and without a proof of work also one whose mail is held already.
func listsToHold(tx *txn.Tx, request *attempt.Request, state store.JobState) (lists []attempt.Wording) {
	for i, open := range openSignups(tx, request) {
		var stands bool
		switch {
		case open == nil || open.Flow != attempt.Newsletter:
		case open.Mail.Delivery == attempt.Held:
			stands = state == store.Unsolved
		default:
			stands = open.Status == attempt.Pending && tx.Now.Before(open.ExpiresAt)
		}
		if !stands {
			lists = append(lists, request.Lists[i])
		}
	}
	return lists
}
