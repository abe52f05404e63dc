package operations_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/service"
)

func (s *site) room() int { return must(s.service.Surge(s.t.Context())).Room }

func TestTheAllowanceIsExactAcrossReplicas(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const perHour, signups = 20, 64
		s := start(t, db, limits(perHour, "off"))
		replicas := []*harness.Replica{s.Replica, s.Start(t)}
		inParallel(signups, func(i int) {
			expect.Equal(t, "status", replicas[i%2].Subscribe(t, fmt.Sprintf("reader%d@gmail.com", i)).Status, http.StatusAccepted)
		})
		s.settle()
		expect.Equal(t, "mailed and held", []int{s.SMTP.Count(), s.held()}, []int{perHour, signups - perHour})

		// Both replicas release, and a confirmation on either is worth five.
		for i, confirmed := 0, 0; confirmed < 3; i++ {
			if email := fmt.Sprintf("reader%d@gmail.com", i); len(s.SMTP.Messages(email)) > 0 {
				(&site{Replica: replicas[confirmed%2], t: t}).confirm(email)
				confirmed++
			}
		}
		s.pass(time.Minute)
		expect.Equal(t, "mailed and held after three confirmations", []int{s.SMTP.Count(), s.held()}, []int{perHour + 15, signups - perHour - 15})
		harness.Eventually(t, "the log tells of the hold", func() bool { return containsAll(s.Logs.String(), "WARN", "past the hour's allowance") })
	})
}

func TestTheAllowanceCountsRequestsWhateverTheyLeadTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, limits(4, "off")+"[blocked]\naddresses = [\""+ben+"\"]\n")
		s.signUp(ana, ana, ben)
		s.Post(t, "/api/newsletter/resend", object{"email": cy}).Expect(t, http.StatusAccepted)
		s.signUp(dee)
		s.expectMailed(ana)
		expect.Equal(t, "held", s.held(), 1)
	})
}

func TestAHoldLeavesVerificationTrustedSignupsAndWorkingLinksAlone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, limits(2, "off"))
		s.signUp(eve)
		expired := s.SMTP.Wait(t, eve).Link
		s.pass(31 * time.Minute)
		s.signUp(ana)
		working := s.SMTP.Wait(t, ana).Link
		s.pass(2 * time.Minute)

		s.signUp(ben, ana)
		s.Post(t, "/api/newsletter/resend", object{"email": ana}).Expect(t, http.StatusAccepted)
		s.Verify(t, "42", "first", cy).Expect(t, http.StatusCreated)
		s.Call(t, "/v1/subscriptions", object{"email": dee, "consent": true}).Expect(t, http.StatusAccepted)
		s.press(expired)

		s.expectMailed(eve, ana, cy, dee, eve)
		expect.Equal(t, "held", s.held(), 1)
		expect.Text(t, s.signupsOf(ben), `"held"`)
		s.confirmByLink(working)
	})
}

func TestABotsOwnDomainEarnsLittleCredit(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const perHour, bots = 100, 14
		s := start(t, db, limits(perHour, "off"))
		for i := range bots {
			email := fmt.Sprintf("bot@host%d.bot.example", i)
			s.signUp(email)
			s.confirm(email)
		}
		expect.Equal(t, "room after the bot's confirmations", s.room(), perHour-bots+10*5)

		for i := range bots {
			email := fmt.Sprintf("reader%d@gmail.com", i)
			s.signUp(email)
			s.confirm(email)
		}
		expect.Equal(t, "room after as many readers'", s.room(), perHour-2*bots+(10+bots)*5)
	})
}

func TestHeldMailGoesSolvedAndNewestFirst(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, limits(1, "auto"))
		s.signUp(ana)
		s.Subscribe(t, ben).Expect(t, http.StatusPreconditionRequired)
		expect.Equal(t, "signups", errors.Join(s.signUpAs(ben, solved()), s.signUpAs(cy, withoutScripts), s.signUpAs(dee, solved()), s.signUpAs(eve, withoutScripts)), nil)

		mailed := []string{ana}
		s.expectMailed(mailed...)
		for _, next := range []string{dee, ben, eve, cy} {
			s.pass(nextHour)
			mailed = append(mailed, next)
			s.expectMailed(mailed...)
		}
		s.pass(nextHour)
		s.signUp("late@example.org")
		s.SMTP.Wait(t, "late@example.org")
	})
}

func TestUnderAlwaysNothingUnsolvedGoesByItself(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		for _, perHour := range []int{0, 300} {
			s := start(t, db, limits(perHour, "always"))
			once := solved()
			s.Subscribe(t, ana).Expect(t, http.StatusPreconditionRequired)
			expect.Equal(t, "signups", errors.Join(s.signUpAs(ana, withoutScripts), s.signUpAs(ben, withoutScripts), s.signUpAs(cy, once)), nil)
			expect.Equal(t, "a solution's second use", s.signUpAs(dee, once), service.ErrChallengeDue)
			// Ben turns scripts on and tries again, within the cooldown.
			expect.Equal(t, "a solved repeat", s.signUpAs(ben, solved()), nil)
			s.expectMailed(cy, ben)

			// A round of chores releases before it expires, so by then it has passed over the mail.
			s.pass(23 * time.Hour)
			s.awaitCount(`attempts WHERE status = 'pending'`, 0)
			expect.Equal(t, "held after 23 hours", s.held(), 1)
			s.pass(time.Hour + time.Minute)
			s.awaitCount(`jobs`, 0)
			s.expectMailed(cy, ben)
		}
	})
}

func TestAnswersStayUniformInASurgeAndForBlockedAddresses(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const blocked = "bot@mail.blocked.example"
		for challenge, status := range map[string]int{"off": http.StatusAccepted, "auto": http.StatusPreconditionRequired} {
			s := start(t, db, limits(4, challenge)+"[blocked]\ndomains = [\"blocked.example\"]\n")
			answer := func(email string) string {
				reply := s.Subscribe(t, email)
				if reply.Status == http.StatusPreconditionRequired { // each has a challenge of its own
					return fmt.Sprint(reply.Status, reply.JSON(t)["code"], reply.JSON(t)["detail"])
				}
				reply.Header.Del("Date")
				reply.Header.Del("X-Request-Id")
				return fmt.Sprint(reply)
			}
			calm := answer(ana)
			expect.Equal(t, "the answer for a blocked address", answer(blocked), calm)
			s.Call(t, "/v1/unsubscribes", object{"email": cy}).Expect(t, http.StatusOK)
			s.signUp(ben)
			s.confirm(ben)
			for s.room() > 0 {
				s.signUp(ben)
			}

			inASurge := answer(dee)
			s.Subscribe(t, eve).Expect(t, status)
			for _, email := range []string{ana, ben, cy, dee, blocked} {
				expect.Equal(t, "the answer for "+email, answer(email), inASurge)
			}
			if challenge == "off" {
				expect.Text(t, calm, "is on its way")
				expect.Text(t, inASurge, "It may take a while.")
			}
			s.expectMailed(ana, ben)
		}
	})
}

func TestABlockStopsBothFlowsAndMailThatWaits(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, limits(1, "off"))
		s.signUp(ana, ben)
		s.settle()
		s.Stop()

		s.Configure(t, noLimits+"[blocked]\naddresses = [\""+ben+"\", \""+cy+"\"]\n")
		s = startOn(t, s.Deployment)
		s.signUp("cy+tag@example.org")
		s.Call(t, "/v1/subscriptions", object{"email": cy, "consent": true}).Expect(t, http.StatusAccepted)
		expect.Equal[any](t, "code", s.Verify(t, "42", "first", cy).Expect(t, http.StatusUnprocessableEntity).JSON(t)["code"], "address_blocked")
		s.awaitCount(`jobs`, 0)
		expect.Equal(t, "mails", s.SMTP.Count(), 1)
		expect.Text(t, s.signupsOf(ben), "blocked")
		expect.Text(t, s.signupsOf(cy), "blocked")
	})
}
