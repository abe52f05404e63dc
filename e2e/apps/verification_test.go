package apps_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestLinksLeadToTheAppOrBackToIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual+"confirmed_url = \""+app+"/thanks\"\n"))
		c := startClaim(t, s, "42", ana, ticked("offers"), object{"return_url": app + "/done?step=2#top"})
		expect.Equal(t, "where the button leads", s.OpenLink(t, c.Link).PostTo(s).Header.Get("Location"), app+"/done?step=2&verification_id="+c.id+"#top")
		for _, elsewhere := range []string{
			"https://other.example.org/", "/done", "//app.example.org/", "http://app.example.org/", app + ":8443/", app + ".example.net/",
			app + "@example.net/", app + `\@example.net/`, "javascript:alert(1)",
		} {
			postVerification(t, s, "42", ana, object{"return_url": elsewhere}).ExpectBadField(t, "return_url")
		}

		s = s.Reconfigure(t, usual+"[verification]\nlink_url = \""+app+"/verify?from=mail\"\n")
		c = startClaim(t, s, "43", ben)
		expect.Equal(t, "the link", c.Link, app+"/verify?from=mail&token="+harness.TokenOf(t, c.Link))
		expect.Fields(t, consumeLink(t, s, c.Link).Expect(t, http.StatusOK).JSON(t), object{"user_id": "43", "email": ben})
		expect.Text(t, signUpWith(t, s, cy, nil).Link, harness.Origin)
	})
}

func TestCodeModeMailsNoLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual+"[verification]\nmode = \"code\"\non_new_key = \"reject\"\n")))
		s := both[0]
		c := startClaim(t, s, "42", ana)
		expect.NoText(t, c.Text+c.HTML, "token=")
		expect.Equal(t, "guesses at once", atOnce(9, func(i int) harness.Reply { return both[i%2].ConsumeCode(t, c.id, harness.WrongCode(c.Code)) }),
			map[int]int{http.StatusUnprocessableEntity: 5, http.StatusTooManyRequests: 4})
		s.ConsumeCode(t, c.id, c.Code).ExpectProblem(t, http.StatusTooManyRequests, "too_many_tries")

		c = startClaim(t, s, "42", ana) // one that can no longer be answered is no obstacle
		expect.Fields(t, s.ConsumeCode(t, c.id, c.Code[:3]+" "+c.Code[3:]).Expect(t, http.StatusOK).JSON(t), object{"mode": "code"})

		consumeLink(t, s, startClaim(t, s, "43", ben, object{"mode": "link"}).Link).Expect(t, http.StatusOK)
		postVerification(t, s, "44", cy, object{"mode": "sms"}).ExpectBadField(t, "mode")
	})
}

func TestAGatewayThatPressesTheButtonVerifiesNothingAndCostsNoTry(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual+"[verification]\nmode = \"link_and_code\"\n")))
		s := both[0]
		c := startClaim(t, s, "42", ana, ticked("weekly"))
		p := s.OpenLink(t, c.Link)
		atOnce(8, func(i int) harness.Reply { return p.PostTo(both[i%2]) })
		consumeLink(t, s, c.Link).ExpectProblem(t, http.StatusUnprocessableEntity, "code_required")
		expect.Equal(t, "attempts with no try spent", s.Count(t, "attempts WHERE status = 'pending' AND code_tries = 0"), 1)

		p.Submit("code", "code", harness.WrongCode(c.Code))
		consumeLink(t, s, c.Link, object{"code": harness.WrongCode(c.Code)}).ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
		expect.Equal(t, "attempts with two tries spent", s.Count(t, "attempts WHERE status = 'pending' AND code_tries = 2"), 1)
		p.Submit("code", "code", c.Code).ExpectAt("/verify/confirmed")
		expectLedger(t, s, ana, "opt_in weekly")

		c = startClaim(t, s, "43", ben)
		expect.Equal(t, "retries with one key", atOnce(6, func(i int) harness.Reply {
			return both[i%2].Call(t, verifications+"/consume", object{"token": harness.TokenOf(t, c.Link), "code": c.Code}, "Idempotency-Key", "once")
		}), map[int]int{http.StatusOK: 6})
		consumeLink(t, s, c.Link).ExpectProblem(t, http.StatusConflict, "already_consumed")

		c = startClaim(t, s, "44", cy)
		pass(t, s, 30*time.Minute)
		consumeLink(t, s, c.Link).ExpectProblem(t, http.StatusGone, "expired")
	})
}

func TestGuessesAtThePublicFormLockNobodyOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for _, mode := range []string{"code", "link_and_code"} {
			c := startClaim(t, s, mode, mode+"@example.org", object{"mode": mode})
			atOnce(8, func(int) harness.Reply { return postCode(t, s, "verify", c.To, harness.WrongCode(c.Code)) })
			postCode(t, s, "verify", c.To, c.Code).Expect(t, http.StatusUnprocessableEntity)
			s.ConsumeCode(t, c.id, c.Code).Expect(t, http.StatusOK)
		}
	})
}

func TestCancellingEndsAnAttemptUnlessItWasConsumedFirst(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual)))
		s := both[0]
		for round := range 6 {
			c := startClaim(t, s, "42", ana)
			statuses := atOnce(2, func(i int) harness.Reply {
				if i == round%2 {
					return consumeLink(t, both[i], c.Link)
				}
				return cancelVerification(t, both[i], c.id)
			})
			if expect.Equal(t, "winners", statuses[http.StatusOK], 1); statuses[http.StatusConflict] == 1 {
				s.ExpectVerification(t, c.id, "consumed", nil)
			} else {
				s.ExpectVerification(t, c.id, "expired", "cancelled")
			}
		}
		cancelVerification(t, s, "unknown").ExpectProblem(t, http.StatusNotFound, "not_found")

		s.SMTP.RefuseRecipient(ben, "450 4.2.0 Greylisted")
		id := postVerification(t, s, "43", ben).JSON(t)["id"].(string)
		s.AwaitLog(t, "mail not sent", 1)
		for range 2 {
			expect.Fields(t, cancelVerification(t, s, id).Expect(t, http.StatusOK).JSON(t), object{"status": "expired", "reason": "cancelled"})
		}
		pass(t, s, 5*time.Minute)
		s.SMTP.RefuseRecipient(ben, "")
		s.Drain(t)
		expect.Equal(t, "mails that were still waiting", len(s.SMTP.Messages(ben)), 0)
	})
}

func TestAChangeOfAddressNeverLetsTheOldMailProveTheNewAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(""))
		for _, policy := range []string{"replace", "reject", "coexist"} {
			d.Configure(t, usual+fmt.Sprintf("[verification]\non_new_key = %q\n", policy))
			both := withTwin(t, d.Start(t))
			s, oldAddress, newAddress := both[0], policy+"-"+ana, policy+"-"+ben
			old := startClaim(t, s, policy, oldAddress, ticked("weekly"))
			if policy == "reject" {
				postVerification(t, s, policy, newAddress).ExpectProblem(t, http.StatusConflict, "attempt_pending")
				cancelVerification(t, s, old.id).Expect(t, http.StatusOK)
			}
			current := startClaim(t, s, policy, newAddress, ticked("weekly"))
			s.ConsumeCode(t, current.id, old.Code).Expect(t, http.StatusUnprocessableEntity)
			postCode(t, s, "verify", newAddress, old.Code).Expect(t, http.StatusUnprocessableEntity)
			if policy != "coexist" {
				consumeLink(t, s, old.Link).ExpectProblem(t, http.StatusGone, "expired")
			}
			s.ExpectVerification(t, current.id, "pending", nil)

			mails, proved := []claim{old, current}, make(chan any, 6)
			atOnce(6, func(i int) harness.Reply {
				reply := consumeLink(t, both[i/3], mails[i%2].Link)
				if reply.Status == http.StatusOK {
					expect.Text(t, reply.Body, `"email":"`+mails[i%2].To+`"`)
					proved <- mails[i%2].To
				}
				return reply
			})
			expect.Equal(t, policy+": addresses proved", len(proved), 1)
			for winner := <-proved; len(mails) > 0; mails = mails[1:] {
				got := strings.Join(column(s.Ledger(t, mails[0].To), "action"), " ")
				expect.Equal(t, policy+": consent of "+mails[0].To, got == "opt_in", mails[0].To == winner)
			}
			both[0].Stop()
			both[1].Stop()
		}
	})
}
