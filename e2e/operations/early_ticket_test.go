package operations_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/optin"
)

func TestAnEarlyTicketsTurnComesOnlyAfterItsRequest(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "auto"))
		visitor := solved()
		early := func() *optin.Ticket {
			return must(s.app.Allowance.EarlyTicket(t.Context(), "", must(address.Parse(ben)), visitor.Solution))
		}
		expect.Equal(t, "a ticket while there is room", early() != nil, false)
		s.SubscribeAll(t, ana)
		ticket := *early()
		expect.Equal(t, "the turn before the request", s.takeTurn(ticket, 1), false)
		expect.Equal(t, "the end of a long wait for the request", s.takeTurn(ticket, 5000), true)
		s.joinLine(ben, visitor)
		expect.Equal(t, "the turn after the request", s.takeTurn(ticket, 1), true)
		s.expectMailed(ana, ben)
	})
}

func TestTicketsThatWereNeverCountedReleaseNothingInALaunch(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "auto"))
		s.SubscribeAll(t, ana)
		victim, reader := must(address.Parse(cy)), solved()
		s.joinLine(cy, optin.Visitor{Waits: true})
		decoy := must(s.app.Allowance.Pretend(t.Context(), cy, optin.Visitor{}))
		early := must(s.app.Allowance.EarlyTicket(t.Context(), "", victim, reader.Solution))
		s.joinLine(ben, reader)
		s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code)
		for _, ticket := range []*optin.Ticket{decoy.Ticket, early} {
			expect.Equal(t, "the turn", s.takeTurn(*ticket, 0), true)
		}
		s.expectMailed(ana, ben)
	})
}
