package service

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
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

func (s *Service) newTicket(to address.Address, admission surge.Admission) *Ticket {
	return &Ticket{ID: newID(), Address: to, Admission: admission, Until: s.Now().Add(TicketLife).Truncate(time.Second)}
}

// TakeTurn reports whether the ticket's turn has come, and if so releases any mail that is held for its
// address. Neither the answer nor its time depends on whether there is any. A ticket has one turn:
// asking again reports true and releases nothing. One that has expired never gets a turn.
func (s *Service) TakeTurn(ctx context.Context, ticket Ticket) (granted bool, err error) {
	var released bool
	end := s.signupTime.begin()
	defer func() { end(released) }()

	used := "ticket " + ticket.ID.String()
	scope := subscriberScope(ticket.Address)
	scope.Add(new(markScope(meterMark)))
	scope.Seen = []string{used} // The mailbox's lock guards it.
	err = s.commits.run(ctx, scope, func(st *state) {
		granted, released = st.Seen[used] != nil, false
		if granted || !st.Now.Before(ticket.Until) {
			return
		}
		var pool surge.Pool
		pool, granted = s.turn(st, ticket)
		if granted {
			st.Seen[used] = &store.Seen{ID: used, KeptUntil: ticket.Until}
			released = s.releaseFor(st, ticket, pool)
		}
	})
	return granted && err == nil, err
}

func (s *Service) turn(st *state, ticket Ticket) (pool surge.Pool, granted bool) {
	if s.settings.SurgePerHour == 0 { // The allowance has been turned off since the ticket was issued.
		return "", true
	}
	if !s.AsksForWork() {
		ticket.Work = math.MaxInt
	}
	return s.meterIn(st).Turn(ticket.Admission, ticket.Work)
}

// releaseFor goes by the address and not by one signup, because a repeated
// signup, by the reader or by anybody else, may have replaced the ticket's own.
func (s *Service) releaseFor(st *state, ticket Ticket, pool surge.Pool) (released bool) {
	subscriber := st.Subscribers[ticket.Address.Key]
	if subscriber == nil {
		return false
	}
	admission := ticket.Admission
	admission.Pool = pool
	for _, subscription := range subscriber.Subscriptions {
		a := st.Attempts[subscription.OpenSignup]
		if a != nil && a.Mail.Delivery == attempt.Held && !isHeldTooLong(a.RequestedAt, st.Now) && subscriber.MayReissue(a) {
			s.reissueHeld(st, a, admission)
			released = true
		}
	}
	return released
}
