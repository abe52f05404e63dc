package operations_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/surge"
)

func (s *surgeRig) room() int { return must(s.app.Allowance.Status(s.t.Context())).Room }

func TestTheAllowanceIsExactAcrossReplicas(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const perHour, atOnce, signups = 40, 20, 64
		s := startRig(t, db, limits(perHour, "off"))
		replicas := []*harness.Replica{s.Replica, s.Start(t)}
		inParallel(signups, func(i int) {
			expect.Equal(t, "status", replicas[i%2].Subscribe(t, fmt.Sprintf("reader%d@gmail.com", i)).Status, http.StatusAccepted)
		})
		s.settle()
		expect.Equal(t, "mailed and held", []int{s.SMTP.Count(), s.held()}, []int{atOnce, signups - atOnce})

		// Both replicas release, and a confirmation on either is worth seven.
		for i, confirmed := 0, 0; confirmed < 3; i++ {
			if email := fmt.Sprintf("reader%d@gmail.com", i); len(s.SMTP.Messages(email)) > 0 {
				replicas[confirmed%2].ConfirmCode(t, email, replicas[confirmed%2].SMTP.Wait(t, email).Code)
				confirmed++
			}
		}
		s.pass(time.Minute)
		expect.Equal(t, "mailed and held after three confirmations", []int{s.SMTP.Count(), s.held()}, []int{atOnce + 21, signups - atOnce - 21})
		harness.Eventually(t, "the log tells of the hold", func() bool { return containsAll(s.Logs.String(), "WARN", "past the hour's allowance") })
	})
}

func TestTheAllowanceCountsRequestsWhateverTheyLeadTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(8, "off")+"[blocked]\naddresses = [\""+ben+"\"]\n")
		s.SubscribeAll(t, ana, ana, ben)
		s.Post(t, "/api/newsletter/resend", object{"email": cy}).Expect(t, http.StatusAccepted)
		s.SubscribeAll(t, dee)
		s.expectMailed(ana)
		expect.Equal(t, "held", s.held(), 1)
	})
}

func TestAHoldLeavesVerificationTrustedSignupsAndWorkingLinksAlone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(4, "off"))
		s.SubscribeAll(t, eve)
		expired := s.SMTP.Wait(t, eve).Link
		s.pass(31 * time.Minute)
		s.SubscribeAll(t, ana)
		working := s.SMTP.Wait(t, ana).Link
		s.pass(2 * time.Minute)

		s.SubscribeAll(t, ben, ana)
		s.Post(t, "/api/newsletter/resend", object{"email": ana}).Expect(t, http.StatusAccepted)
		s.Verify(t, "42", "first", cy).Expect(t, http.StatusCreated)
		s.Call(t, "/v1/subscriptions", object{"email": dee, "consent": true}).Expect(t, http.StatusAccepted)
		s.OpenLink(t, expired).Press()

		s.expectMailed(eve, ana, cy, dee, eve)
		expect.Equal(t, "held", s.held(), 1)
		expect.Text(t, s.signupsOf(ben), `"held"`)
		s.Confirm(t, working)
	})
}

func TestABotsOwnDomainEarnsLittleCredit(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const atOnce, bots, held = 15, 14, 80
		s := startRig(t, db, limits(2*atOnce, "off"))
		for i := range bots {
			s.SubscribeAll(t, fmt.Sprintf("bot@host%d.bot.example", i))
		}
		s.SubscribeAll(t, "reader@gmail.com")
		inParallel(held, func(i int) { s.SubscribeAll(t, fmt.Sprintf("victim%d@gmail.com", i)) })
		for i := range bots {
			s.ConfirmCode(t, fmt.Sprintf("bot@host%d.bot.example", i), s.SMTP.Wait(t, fmt.Sprintf("bot@host%d.bot.example", i)).Code)
		}
		s.settle()
		expect.Equal(t, "held after the bot's confirmations", s.held(), held-10*7)
		s.ConfirmCode(t, "reader@gmail.com", s.SMTP.Wait(t, "reader@gmail.com").Code)
		s.settle()
		expect.Equal(t, "held after a reader's", s.held(), held-11*7)
	})
}

func TestMailThatNobodyWaitsForGoesOnlyWhileItsSampleIsConfirmed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "auto"))
		s.SubscribeAll(t, ana)
		s.Subscribe(t, ben).Expect(t, http.StatusPreconditionRequired)
		expect.Equal(t, "signups", errors.Join(s.signUpAs(ben, solved()), s.signUpAs(cy, withoutScripts), s.signUpAs(dee, solved()), s.signUpAs(eve, withoutScripts)), nil)
		s.expectMailed(ana)

		// The sample is the newest that came with a proof of work.
		s.pass(surge.SampleAfter)
		s.expectMailed(ana, dee)
		s.pass(20 * time.Minute)
		s.expectMailed(ana, dee)
		s.ConfirmCode(t, dee, s.SMTP.Wait(t, dee).Code)
		s.expectMailed(ana, dee, ben, cy, eve)
	})
}

func TestOneNetworkOrOneAddressHoldsUpNobodyElse(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, "trusted_proxies = [\"127.0.0.1\"]\n")
		from := func(ip, email string) int {
			return s.Post(t, "/api/newsletter/subscribe", object{"email": email, "consent": true}, "X-Forwarded-For", ip).Status
		}
		statuses := map[int]int{}
		for i := range 110 {
			statuses[from(fmt.Sprintf("192.0.2.%d", i), fmt.Sprintf("victim%d@gmail.com", i))]++
		}
		expect.Equal(t, "one network's answers", statuses, map[int]int{http.StatusAccepted: 36, http.StatusPreconditionRequired: 74})
		for i := range 110 {
			expect.Equal(t, "the answer for one address", from(fmt.Sprintf("2001:db8:%x::1", i), ana), http.StatusAccepted)
		}
		expect.Equal(t, "a reader's answer", from("198.51.100.1", ben), http.StatusAccepted)
		s.settle()
		expect.Equal(t, "mails, and the reader's", []int{s.SMTP.Count(), len(s.SMTP.Messages(ben))}, []int{36 + 1 + 1, 1})

		const challengePath = "/api/newsletter/challenge"
		s.Do(t, http.MethodGet, challengePath, "", "X-Forwarded-For", "192.0.2.200").Expect(t, http.StatusOK)
		s.Do(t, http.MethodGet, challengePath, "", "X-Forwarded-For", "198.51.100.1").Expect(t, http.StatusNoContent)
	})
}

func TestUnderAlwaysNothingUnsolvedGoesByItself(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		for _, perHour := range []int{0, 300} {
			s := startRig(t, db, limits(perHour, "always"))
			once := solved()
			s.Subscribe(t, ana).Expect(t, http.StatusPreconditionRequired)
			expect.Equal(t, "signups", errors.Join(s.signUpAs(ana, withoutScripts), s.signUpAs(ben, withoutScripts), s.signUpAs(cy, once)), nil)
			expect.Equal(t, "a solution's second use", s.signUpAs(dee, once), optin.ErrChallengeDue)
			// Ben turns scripts on and tries again, within the cooldown.
			expect.Equal(t, "a solved repeat", s.signUpAs(ben, solved()), nil)
			s.expectMailed(cy, ben)

			// A round of chores releases before it expires, so by then it has passed over the mail.
			s.pass(23 * time.Hour)
			s.AwaitRows(t, `attempts WHERE status = 'pending'`, 0)
			expect.Equal(t, "held after 23 hours", s.held(), 1)
			s.pass(time.Hour + time.Minute)
			s.AwaitRows(t, `jobs`, 0)
			s.expectMailed(cy, ben)
		}
	})
}

func TestAnswersStayUniformInASurgeAndForBlockedAddresses(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const blocked = "bot@mail.blocked.example"
		for challenge, status := range map[string]int{"off": http.StatusAccepted, "auto": http.StatusPreconditionRequired} {
			s := startRig(t, db, limits(12, challenge)+"[blocked]\ndomains = [\"blocked.example\"]\n")
			answer := func(email string) string {
				reply := s.Subscribe(t, email)
				if reply.Status == http.StatusPreconditionRequired { // each has a challenge of its own
					return fmt.Sprint(reply.Status, reply.JSON(t)["code"], reply.JSON(t)["detail"])
				}
				reply.Header.Del("Date")
				reply.Header.Del("X-Request-Id")
				// Each ticket is encrypted afresh, and holds the address that was typed.
				reply.Header.Del("Content-Length")
				_, hasTicket := reply.JSON(t)["ticket"]
				return fmt.Sprint(reply.Status, reply.Header, reply.JSON(t)["message"], hasTicket)
			}
			calm := answer(ana)
			expect.Equal(t, "the answer for a blocked address", answer(blocked), calm)
			s.Call(t, "/v1/unsubscribes", object{"email": cy}).Expect(t, http.StatusOK)
			s.SubscribeAll(t, ben)
			s.ConfirmCode(t, ben, s.SMTP.Wait(t, ben).Code)
			for i := 0; s.room() > 0; i++ {
				expect.NoError(t, s.signUpAs(fmt.Sprintf("bot%d@blocked.example", i), solved()))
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
		s := startRig(t, db, limits(1, "off"))
		s.SubscribeAll(t, ana, ben)
		s.settle()
		s.Stop()

		s.Configure(t, noLimits+"[blocked]\naddresses = [\""+ben+"\", \""+cy+"\"]\n")
		s = startRigOn(t, s.Deployment)
		s.SubscribeAll(t, "cy+tag@example.org")
		s.Call(t, "/v1/subscriptions", object{"email": cy, "consent": true}).Expect(t, http.StatusAccepted)
		expect.Equal[any](t, "code", s.Verify(t, "42", "first", cy).Expect(t, http.StatusUnprocessableEntity).JSON(t)["code"], "address_blocked")
		s.AwaitRows(t, `jobs`, 0)
		expect.Equal(t, "mails", s.SMTP.Count(), 1)
		expect.Text(t, s.signupsOf(ben), "blocked")
		expect.Text(t, s.signupsOf(cy), "blocked")
	})
}
