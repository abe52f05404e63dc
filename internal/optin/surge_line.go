package optin

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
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
}

func (s *Allowance) newTicket(to address.Address, admission surge.Admission) *Ticket {
	return &Ticket{ID: store.NewID(), Address: to, Admission: admission, Until: s.Commits.Now().Add(TicketLife).Truncate(time.Second)}
}

// TakeTurn reports whether the ticket's turn has come, and if so releases any mail that is held for its
// address. Neither the answer nor its time depends on whether there is any. A ticket has one turn:
// asking again reports true and releases nothing. One that has expired never gets a turn.
func (s *Allowance) TakeTurn(ctx context.Context, ticket Ticket) (granted bool, err error) {
	var released bool
	end := s.signupTime.begin()
	defer func() { end(released) }()

	used := "ticket " + ticket.ID.String()
	scope := txn.Subscriber(ticket.Address)
	scope.Add(txn.Entries(meterEntry))
	scope.Add(txn.Once(used))
	err = s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		granted, released = tx.WasSeen(used), false
		if granted || !tx.Now.Before(ticket.Until) {
			return
		}
		var pool surge.Pool
		pool, granted = s.turn(tx, ticket)
		if granted {
			tx.MarkSeen(used, ticket.Until)
			released = s.releaseFor(tx, ticket, pool)
		}
	})
	return granted && err == nil, err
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
	if subscriber == nil {
		return false
	}
	admission := ticket.Admission
	admission.Pool = pool
	for _, subscription := range subscriber.Subscriptions {
		a := tx.Attempt(subscription.OpenSignup)
		if a != nil && a.Mail.Delivery == attempt.Held && !isHeldTooLong(a.RequestedAt, tx.Now) && subscriber.MayReissue(a) {
			s.reissueHeld(tx, a, admission)
			released = true
		}
	}
	return released
}
