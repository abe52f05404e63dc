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
		s := start(t, db, usual+"confirmed_url = \""+app+"/thanks\"\n")
		c := s.claim(t, "42", ana, ticked("offers"), object{"return_url": app + "/done?step=2#top"})
		expect.Equal(t, "where the button leads", s.press(t, s.open(t, c.Link)).Header.Get("Location"), app+"/done?step=2&verification_id="+c.id+"#top")
		for _, elsewhere := range []string{
			"https://other.example.org/", "/done", "//app.example.org/", "http://app.example.org/", app + ":8443/", app + ".example.net/",
			app + "@example.net/", app + `\@example.net/`, "javascript:alert(1)",
		} {
			expectProblem(t, s.postVerification(t, "42", ana, object{"return_url": elsewhere}), http.StatusUnprocessableEntity, "return_url")
		}

		s = s.restart(t, usual+"[verification]\nlink_url = \""+app+"/verify?from=mail\"\n")
		c = s.claim(t, "43", ben)
		expect.Equal(t, "the link", c.Link, app+"/verify?from=mail&token="+tokenOf(c.Link))
		expectFields(t, s.consumeToken(t, c.Link).Expect(t, http.StatusOK).JSON(t), object{"user_id": 43, "email": ben})
		expect.Text(t, s.signUp(t, cy, nil).Link, origin)
	})
}

func TestCodeModeMailsNoLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual+"[verification]\nmode = \"code\"\non_new_key = \"reject\"\n").withTwin(t)
		s := both[0]
		c := s.claim(t, "42", ana)
		expect.NoText(t, c.Text+c.HTML, "token=")
		expect.Equal(t, "guesses at once", atOnce(9, func(i int) harness.Reply { return both[i%2].consumeCode(t, c.id, wrong(c.Code)) }),
			map[int]int{http.StatusUnprocessableEntity: 5, http.StatusTooManyRequests: 4})
		expectProblem(t, s.consumeCode(t, c.id, c.Code), http.StatusTooManyRequests, "too_many_tries")

		c = s.claim(t, "42", ana) // one that can no longer be answered is no obstacle
		expectFields(t, s.consumeCode(t, c.id, c.Code[:3]+" "+c.Code[3:]).Expect(t, http.StatusOK).JSON(t), object{"mode": "code"})

		s.consumeToken(t, s.claim(t, "43", ben, object{"mode": "link"}).Link).Expect(t, http.StatusOK)
		expectProblem(t, s.postVerification(t, "44", cy, object{"mode": "sms"}), http.StatusUnprocessableEntity, "mode")
	})
}

func TestAGatewayThatPressesTheButtonVerifiesNothingAndCostsNoTry(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual+"[verification]\nmode = \"link_and_code\"\n").withTwin(t)
		s := both[0]
		c := s.claim(t, "42", ana, ticked("weekly"))
		p := s.open(t, c.Link)
		atOnce(8, func(i int) harness.Reply { return both[i%2].press(t, p) })
		expectProblem(t, s.consumeToken(t, c.Link), http.StatusUnprocessableEntity, "code_required")
		expect.Equal(t, "attempts with no try spent", s.count(t, "attempts WHERE status = 'pending' AND code_tries = 0"), 1)

		p.fields.Set("code", wrong(c.Code))
		s.press(t, p)
		expectProblem(t, s.consumeToken(t, c.Link, object{"code": wrong(c.Code)}), http.StatusUnprocessableEntity, "wrong_code")
		expect.Equal(t, "attempts with two tries spent", s.count(t, "attempts WHERE status = 'pending' AND code_tries = 2"), 1)
		p.fields.Set("code", c.Code)
		expect.Text(t, s.press(t, p).Header.Get("Location"), "/verify/confirmed")
		s.expectLedger(t, ana, "opt_in weekly")

		c = s.claim(t, "43", ben)
		expect.Equal(t, "retries with one key", atOnce(6, func(i int) harness.Reply {
			return both[i%2].Call(t, verifications+"/consume", object{"token": tokenOf(c.Link), "code": c.Code}, "Idempotency-Key", "once")
		}), map[int]int{http.StatusOK: 6})
		expectProblem(t, s.consumeToken(t, c.Link), http.StatusConflict, "already_consumed")

		c = s.claim(t, "44", cy)
		s.pass(t, 30*time.Minute)
		expectProblem(t, s.consumeToken(t, c.Link), http.StatusGone, "expired")
	})
}

func TestGuessesAtThePublicFormLockNobodyOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for _, mode := range []string{"code", "link_and_code"} {
			c := s.claim(t, mode, mode+"@example.org", object{"mode": mode})
			atOnce(8, func(int) harness.Reply { return s.enterCode(t, "verify", c.To, wrong(c.Code)) })
			s.enterCode(t, "verify", c.To, c.Code).Expect(t, http.StatusUnprocessableEntity)
			s.consumeCode(t, c.id, c.Code).Expect(t, http.StatusOK)
		}
	})
}

func TestCancellingEndsAnAttemptUnlessItWasConsumedFirst(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual).withTwin(t)
		s := both[0]
		for round := range 6 {
			c := s.claim(t, "42", ana)
			statuses := atOnce(2, func(i int) harness.Reply {
				if i == round%2 {
					return both[i].consumeToken(t, c.Link)
				}
				return both[i].cancel(t, c.id)
			})
			if expect.Equal(t, "winners", statuses[http.StatusOK], 1); statuses[http.StatusConflict] == 1 {
				s.expectVerification(t, c.id, "consumed", nil)
			} else {
				s.expectVerification(t, c.id, "expired", "cancelled")
			}
		}
		expectProblem(t, s.cancel(t, "unknown"), http.StatusNotFound, "not_found")

		s.SMTP.RefuseRecipient(ben, "450 4.2.0 Greylisted")
		id := s.postVerification(t, "43", ben).JSON(t)["id"].(string)
		s.awaitLog(t, "mail not sent")
		for range 2 {
			expectFields(t, s.cancel(t, id).Expect(t, http.StatusOK).JSON(t), object{"status": "expired", "reason": "cancelled"})
		}
		s.pass(t, 5*time.Minute)
		s.SMTP.RefuseRecipient(ben, "")
		s.Drain(t)
		expect.Equal(t, "mails that were still waiting", len(s.SMTP.Messages(ben)), 0)
	})
}

func TestAChangeOfAddressNeverLetsTheOldMailProveTheNewAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, "")
		for _, policy := range []string{"replace", "reject", "coexist"} {
			d.Configure(t, usual+fmt.Sprintf("[verification]\non_new_key = %q\n", policy))
			both := launch(t, d).withTwin(t)
			s, oldAddress, newAddress := both[0], policy+"-"+ana, policy+"-"+ben
			old := s.claim(t, policy, oldAddress, ticked("weekly"))
			if policy == "reject" {
				expectProblem(t, s.postVerification(t, policy, newAddress), http.StatusConflict, "attempt_pending")
				s.cancel(t, old.id).Expect(t, http.StatusOK)
			}
			current := s.claim(t, policy, newAddress, ticked("weekly"))
			s.consumeCode(t, current.id, old.Code).Expect(t, http.StatusUnprocessableEntity)
			s.enterCode(t, "verify", newAddress, old.Code).Expect(t, http.StatusUnprocessableEntity)
			if policy != "coexist" {
				expectProblem(t, s.consumeToken(t, old.Link), http.StatusGone, "expired")
			}
			s.expectVerification(t, current.id, "pending", nil)

			mails, proved := []claim{old, current}, make(chan any, 6)
			atOnce(6, func(i int) harness.Reply {
				reply := both[i/3].consumeToken(t, mails[i%2].Link)
				if reply.Status == http.StatusOK {
					expect.Text(t, reply.Body, `"email":"`+mails[i%2].To+`"`)
					proved <- mails[i%2].To
				}
				return reply
			})
			expect.Equal(t, policy+": addresses proved", len(proved), 1)
			for winner := <-proved; len(mails) > 0; mails = mails[1:] {
				got := strings.Join(column(s.ledger(t, mails[0].To), "action"), " ")
				expect.Equal(t, policy+": consent of "+mails[0].To, got == "opt_in", mails[0].To == winner)
			}
			both[0].Stop()
			both[1].Stop()
		}
	})
}
