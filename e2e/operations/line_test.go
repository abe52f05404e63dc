package operations_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/optin"
)

// joinLine signs up, and insists that the mail is held.
func (s *surgeRig) joinLine(email string, visitor optin.Visitor) (ticket optin.Ticket) {
	s.t.Helper()
	hold, err := s.signUpForHold(email, visitor)
	if hold == nil || hold.Ticket == nil {
		s.t.Fatalf("%s got no ticket (error: %v)", email, err)
	}
	return *hold.Ticket
}

func (s *surgeRig) takeTurn(ticket optin.Ticket, work int) bool {
	ticket.Work = work
	return must(s.app.Allowance.TakeTurn(s.t.Context(), ticket))
}

func TestTheLineIsExactAcrossReplicasAndARestart(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const atOnce, turns, waiting, muchWork = 25, 4, 12, 5000
		s := startRig(t, db, limits(2*atOnce, "auto"))
		inParallel(atOnce, func(i int) { expect.NoError(t, s.signUpAs(fmt.Sprintf("bot%d@gmail.com", i), solved())) })
		var tickets []optin.Ticket
		for i := range waiting {
			tickets = append(tickets, s.joinLine(fmt.Sprintf("reader%d@gmail.com", i), solved()))
		}
		s.settle()
		s.Stop()

		replicas := []*surgeRig{startRigOn(t, s.Deployment), startRigOn(t, s.Deployment)}
		var granted atomic.Int32
		inParallel(2*waiting, func(i int) {
			if replicas[i%2].takeTurn(tickets[i/2], muchWork) {
				granted.Add(1)
			}
		})
		replicas[0].settle()
		expect.Equal(t, "mails, and answers that a turn has come", []int{s.SMTP.Count(), int(granted.Load())}, []int{atOnce + turns, 2 * turns})
	})
}

func TestATicketHasOneTurnAndExpires(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "auto"))
		s.SubscribeAll(t, ana)
		used, late := s.joinLine(ben, solved()), s.joinLine(cy, solved())
		expect.Equal(t, "the turn", s.takeTurn(used, 1), true)
		s.ConfirmCode(t, ben, s.SMTP.Wait(t, ben).Code)
		s.Call(t, "/v1/unsubscribes", object{"email": ben}).Expect(t, http.StatusOK)
		s.pass(2 * time.Minute)

		s.joinLine(ben, solved())
		expect.Equal(t, "the turn, asked for again", s.takeTurn(used, 1), true)
		late.Until = s.Store.Now()
		expect.Equal(t, "the turn of a ticket that has expired", s.takeTurn(late, 1), false)
		s.expectMailed(ana, ben)
		expect.Equal(t, "released attempts", s.Count(t, `attempts WHERE origin = 'release'`), 1)
	})
}

func TestATurnSendsTheLatestSignupAndNothingThatWasCalledOff(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(50, "auto"))
		inParallel(25, func(i int) { expect.NoError(t, s.signUpAs(fmt.Sprintf("bot%d@gmail.com", i), solved())) })
		replaced, left, erased := s.joinLine(ana, solved()), s.joinLine(ben, solved()), s.joinLine(cy, solved())
		s.joinLine(ana, solved())
		s.Call(t, "/v1/unsubscribes", object{"email": ben}).Expect(t, http.StatusOK)
		s.Call(t, "/v1/erasures", object{"email": cy}).Expect(t, http.StatusOK)
		for _, ticket := range []optin.Ticket{replaced, left, erased} {
			expect.Equal(t, "the turn", s.takeTurn(ticket, 5000), true)
		}
		s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code)
		s.settle()
		expect.Equal(t, "mails", s.SMTP.Count(), 25+1)
		s.LookUp(t, cy).Expect(t, http.StatusNotFound)
	})
}

func TestWaitsAreTheSameForEveryAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const blocked = "bot@blocked.example"
		// Neither an address's own turns nor the next reader's may depend on what is known of it.
		waits := func(email string) (told []bool) {
			s := startRig(t, db, limits(1, "auto")+"[blocked]\naddresses = [\""+blocked+"\"]\n")
			s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true}).Expect(t, http.StatusAccepted)
			s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code)
			s.SubscribeAll(t, "first@gmail.com")
			for i := 0; s.room() > 0; i++ {
				s.SubscribeAll(t, fmt.Sprintf("bot%d@gmail.com", i))
			}
			for i := range 6 {
				s.joinLine(fmt.Sprintf("held%d@gmail.com", i), solved())
			}
			tickets := []optin.Ticket{s.joinLine(email, solved()), s.joinLine(email, solved()), s.joinLine(email, solved()), s.joinLine(cy, solved())}
			// The confirmation serves the six and the first ticket, and the line has room for one more.
			s.ConfirmCode(t, "first@gmail.com", s.SMTP.Wait(t, "first@gmail.com").Code)
			for _, ticket := range tickets {
				told = append(told, s.takeTurn(ticket, 1))
			}
			return told
		}
		for _, email := range []string{ana, ben, blocked} {
			expect.Equal(t, "the turns with "+email, waits(email), []bool{true, true, false, false})
		}
	})
}

func TestARepeatThatFindsRoomIsNotLeftHeld(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "off"))
		s.Call(t, "/v1/subscriptions", object{"email": cy, "consent": true}).Expect(t, http.StatusAccepted)
		s.Clock.Advance(2 * time.Minute)
		s.SubscribeAll(t, ana, ben)
		s.ConfirmCode(t, cy, s.SMTP.Wait(t, cy).Code)
		s.SubscribeAll(t, ben)
		s.expectMailed(cy, ana, ben)
	})
}

func TestAReaderWhoseLinkStillWorksGetsAnotherMailWithTheirTurn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(50, "auto"))
		s.SubscribeAll(t, ana, ben, cy)
		inParallel(22, func(i int) { expect.NoError(t, s.signUpAs(fmt.Sprintf("bot%d@gmail.com", i), solved())) })
		tooSoon := s.joinLine(cy, solved())
		s.settle()
		s.pass(2 * time.Minute)

		first, second, confirmed := s.joinLine(ana, solved()), s.joinLine(ana, solved()), s.joinLine(ben, solved())
		s.ConfirmCode(t, ben, s.SMTP.Wait(t, ben).Code)
		for _, ticket := range []optin.Ticket{first, second, confirmed, tooSoon} {
			expect.Equal(t, "the turn", s.takeTurn(ticket, 5000), true)
		}
		s.settle()
		expect.Equal(t, "mails", s.SMTP.Count(), 25+1)
		expect.Equal(t, "signups that were replaced", s.count(`attempts WHERE reason = 'replaced'`), 1)
	})
}
