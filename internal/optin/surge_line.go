package optin

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// TicketLife is how long a reader can wait in line.
const TicketLife = time.Hour

// Ticket is a visitor's place in line for held mail. The visitor keeps it, sealed, and
// nothing is stored until its turn comes. Every address gets one, even if it is due no mail.
type Ticket struct {
	ID        uuid.UUID       `json:"id"`
	Address   address.Address `json:"address"`
	Admission surge.Admission `json:"admission"`
	Until     time.Time       `json:"until"`
	// Work is what the visitor has done in line, in the units of surge.NextWork.
	Work int `json:"work"`
	// Replaces is the mailed signup whose link the request would have ended, and left working until its turn.
	// It is otherwise the nil ID, which is as long, so the sealed ticket's size tells nothing of the address.
	Replaces uuid.UUID  `json:"replaces"`
	Kind     ticketKind `json:"kind"`
	// Solution is the ID of the challenge that an early ticket came with.
	Solution string `json:"solution,omitempty"`
}

type ticketKind int

const (
	// The zero value is a regular ticket, which answers a request that was counted and held.
	_ ticketKind = iota
	// decoyTicket answers a request that filled the honeypot. Its turn releases nothing.
	decoyTicket
	// earlyTicket comes with a challenge, before the request is sent again and held.
	earlyTicket
)

// workBeforeGivingUp ends an early ticket's wait for a request that never came again.
const workBeforeGivingUp = 20

// EarlyTicket returns a ticket for a request that was asked for a proof of work, or nil if its mail would then
// go at once. With it, the solver can wait in line on a page whose own script ignores the regular ticket.
func (s *Allowance) EarlyTicket(
	ctx context.Context, network string, to address.Address, challenge string,
) (*Ticket, error) {
	meter, err := s.loadMeter(ctx)
	if meter == nil || err != nil {
		return nil, err
	}
	admission := meter.Admit(surge.Request{Network: s.surgeKey(network), Solved: true}) // The meter is a copy.
	if !admission.IsHeld() {
		return nil, nil
	}
	ticket := s.newTicket(to, admitted{admission: admission, ticketKind: earlyTicket})
	ticket.Solution = challenge
	return ticket, nil
}

func (s *Allowance) newTicket(to address.Address, entered admitted) *Ticket {
	return &Ticket{
		ID: store.NewID(), Address: to, Admission: entered.admission, Replaces: entered.replaces, Kind: entered.ticketKind,
		Until: s.Commits.Now().Add(TicketLife).Truncate(time.Second),
	}
}

// TakeTurn reports whether the ticket's turn has come, and if so releases any mail that is held for its
// address. Neither the answer nor its time depends on whether there is any. A ticket has one turn:
// asking again reports true and releases nothing. One that has expired never gets a turn.
func (s *Allowance) TakeTurn(ctx context.Context, ticket Ticket) (granted bool, err error) {
	timer := s.signupTime.start()
	defer timer.finish()

	type turn struct{ granted, released bool }
	used := "ticket " + ticket.ID.String()
	scope := txn.Join(s.attempts.mailingScope(ticket.Address), txn.Entries(meterEntry), txn.Once(used))
	solution := solutionID(Visitor{Solution: ticket.Solution})
	if ticket.Kind == earlyTicket {
		scope.Add(txn.Once(solution))
	}
	result, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (turn, error) {
		if tx.WasSeen(used) || !tx.Now.Before(ticket.Until) {
			return turn{granted: tx.WasSeen(used)}, nil
		}
		if ticket.Kind == earlyTicket && !tx.WasSeen(solution) { // The request has not come again yet.
			return turn{granted: ticket.Work >= workBeforeGivingUp}, nil
		}
		pool, granted := s.turn(tx, ticket)
		if !granted {
			return turn{}, nil
		}
		tx.MarkSeen(used, ticket.Until)
		return turn{granted: true, released: s.releaseFor(tx, ticket, pool)}, nil
	})
	timer.wasCostly = result.released
	return result.granted, err
}

func (s *Allowance) turn(tx *txn.Tx, ticket Ticket) (pool surge.Pool, granted bool) {
	if s.SurgePerHour == 0 { // The allowance has been turned off since the ticket was issued.
		return "", true
	}
	if !s.AsksForWork() {
		ticket.Work = math.MaxInt
	}
	return s.meterIn(tx).Turn(ticket.Admission, ticket.Work)
}

// releaseFor goes by the address and not by one signup, because a repeated
// signup, by the reader or by anybody else, may have replaced the ticket's own.
func (s *Allowance) releaseFor(tx *txn.Tx, ticket Ticket, pool surge.Pool) (released bool) {
	subscriber := tx.Subscriber(ticket.Address.Key)
	// An early ticket only guesses its place in a rush. The mail goes by itself when its real place is served.
	if subscriber == nil || ticket.Kind == decoyTicket || ticket.Kind == earlyTicket && pool == surge.Launch {
		return false
	}
	admission := ticket.Admission
	admission.Pool = pool
	for _, subscription := range subscriber.Subscriptions {
		a := tx.Attempt(subscription.OpenSignup)
		isHeld := a != nil && a.Mail.Delivery == attempt.Held
		if isHeld && !isHeldTooLong(a.RequestedAt, tx.Now) && subscriber.MayReissue(a) {
			s.reissueHeld(tx, a, admission)
			released = true
		}
	}
	return released || s.signups.sendAgain(tx, subscriber, ticket.Replaces, admission)
}

// sendAgain mails a signup anew, unless it has been answered or replaced while its reader waited in line.
func (s *Signups) sendAgain(tx *txn.Tx, subscriber *consent.Subscriber, id uuid.UUID, admission surge.Admission) bool {
	isOpen := func(subscription *consent.Subscription) bool { return subscription.OpenSignup == id }
	if id == uuid.Nil || !slices.ContainsFunc(subscriber.Subscriptions, isOpen) {
		return false
	}
	earlier := tx.Attempt(id)
	resend := mailRequest{Request: attempt.Request{Origin: attempt.FromResend, Address: subscriber.Address}}
	request, skip := s.repeat(tx, &resend, earlier)
	if skip == "" {
		skip = s.admit(tx, &request, Visitor{}, store.Ready)
	}
	if skip != "" {
		return false
	}
	request.RequestIP, request.Admission = earlier.RequestIP, admission.String()
	openSignup(tx, s.attempts.newDraft(), request, s.Lists.LinkLifetime(request.Lists))
	return true
}

// mailedSignup returns the first of the request's open signups whose mail is not held, or the nil ID.
func mailedSignup(tx *txn.Tx, request *attempt.Request) uuid.UUID {
	for _, open := range openSignups(tx, request) {
		if open != nil && open.Mail.Delivery != attempt.Held {
			return open.ID
		}
	}
	return uuid.Nil
}
