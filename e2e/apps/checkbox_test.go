package apps_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestOneMailVerifiesAndSubscribes(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual).withTwin(t)
		s := both[0]
		ways := map[string]func(site, claim, page) harness.Reply{
			"button":    func(s site, _ claim, p page) harness.Reply { return s.press(t, p) },
			"code-form": func(s site, c claim, _ page) harness.Reply { return s.enterCode(t, "verify", c.To, c.Code) },
			"api-token": func(s site, c claim, _ page) harness.Reply { return s.consumeToken(t, c.Link) },
			"api-code":  func(s site, c claim, _ page) harness.Reply { return s.consumeCode(t, c.id, c.Code) },
		}
		for way, answer := range ways {
			email := way + "@example.org"
			c := s.claim(t, way, email, object{"subscribe": object{"lists": []string{"weekly"}, "first_name": "Ada", "source": "register"}})
			p := s.open(t, c.Link)
			for _, text := range []string{c.Text, c.HTML, p.text} {
				expect.Text(t, text, "Dev Fieldnotes", "The Weekly", weeklyWording)
				expect.NoText(t, text, offersWording)
			}
			expect.Text(t, c.Subject, "Verify your address and subscribe")
			expect.Equal(t, "before the answer", column(objects(s.Subscriber(t, email)["subscriptions"]), "status"), []string{"pending"})
			s.expectLedger(t, email)

			atOnce(6, func(i int) harness.Reply { return answer(both[i%2], c, p) })
			s.expectLedger(t, email, "opt_in weekly")
			line := s.ledger(t, email)[0]
			expectFields(t, line, object{"source": "register", "form_version": "v1", "consent_text": weeklyWording})
			expectFields(t, s.read(t, verifications+"/"+c.id), object{"status": "consumed", "consumed_at": line["occurred_at"], "lists": []string{"weekly"}})
			expectFields(t, s.Subscriber(t, email), object{"first_name": "Ada"})
		}
		expect.Equal(t, "mails", s.SMTP.Count(), len(ways))
		expect.Text(t, s.assent(t, "ledger", "verify"), "Events: 4. Mismatches: 0.")
	})
}

func TestAVerificationIsNotConsumedWithoutItsConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		c := s.claim(t, "42", ana, ticked("weekly"))
		if _, err := s.db.Exec(s.Dialect(
			`CREATE TRIGGER broken BEFORE INSERT ON consent_events BEGIN SELECT RAISE(ABORT, 'broken'); END`,
			`CREATE TRIGGER broken BEFORE INSERT ON consent_events EXECUTE FUNCTION refuse('broken')`)); err != nil {
			t.Fatal(err)
		}
		s.consumeToken(t, c.Link).Expect(t, http.StatusInternalServerError)
		s.expectVerification(t, c.id, "pending", nil)
	})
}

func TestLeavingBeatsTheCheckboxButNotTheVerification(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for name, c := range map[string]struct {
			meanwhile func(email string)
			ledger    []string
		}{
			"one-list":   {func(email string) { s.leave(t, email, "weekly") }, []string{"opt_out weekly", "opt_in offers"}},
			"everything": {func(email string) { s.leave(t, email) }, []string{"opt_out"}},
			"then-a-stranger-signs-up": {func(email string) {
				s.leave(t, email)
				s.signUp(t, email, nil)
			}, []string{"opt_out"}},
			"after-joining": {func(email string) {
				s.join(t, email)
				s.leave(t, email, "weekly")
			}, []string{"opt_in weekly", "opt_out weekly", "opt_in offers"}},
			"only-a-stranger": {func(email string) { s.signUp(t, email, nil) }, []string{"opt_in weekly", "opt_in offers"}},
			"joined-by-form":  {func(email string) { s.join(t, email) }, []string{"opt_in weekly", "opt_in offers"}},
		} {
			email := name + "@example.org"
			claimed := s.claim(t, name, email, ticked("weekly", "offers"))
			c.meanwhile(email)
			expectFields(t, s.consumeToken(t, claimed.Link).Expect(t, http.StatusOK).JSON(t), object{"status": "consumed", "email": email})
			s.expectLedger(t, email, c.ledger...)
		}

		s.leave(t, ana)
		s.consumeToken(t, s.claim(t, "42", ana, ticked("offers")).Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_out", "opt_in offers")
		s.assent(t, "ledger", "verify")
	})
}

func TestLeavingAtTheSameMomentAsTheAnswerStands(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := start(t, db, usual).withTwin(t)
		for round := range 6 {
			email := fmt.Sprint(round, ana)
			c := both[0].claim(t, email, email, ticked("weekly"))
			expect.Equal(t, "answers", atOnce(2, func(i int) harness.Reply {
				if i == round%2 {
					return both[i].consumeToken(t, c.Link)
				}
				return both[i].Call(t, "/v1/unsubscribes", object{"email": email})
			}), map[int]int{http.StatusOK: 2})
			expect.Equal(t, "subscriptions", column(objects(both[0].Subscriber(t, email)["subscriptions"]), "status"), []string{"unsubscribed"})
		}
		both[0].assent(t, "ledger", "verify")
	})
}

func TestACheckboxRecordsNothingOnceItsVerificationHasEnded(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for name, end := range map[string]func(user string, c claim){
			"replaced":       func(user string, c claim) { s.consumeToken(t, s.claim(t, user, c.To).Link).Expect(t, http.StatusOK) },
			"cancelled":      func(_ string, c claim) { s.cancel(t, c.id).Expect(t, http.StatusOK) },
			"timed-out":      func(string, claim) { s.pass(t, 30*time.Minute) },
			"erased-address": func(_ string, c claim) { s.erase(t, object{"email": c.To}) },
			"erased-user":    func(user string, _ claim) { s.erase(t, object{"user_id": user}) },
		} {
			c := s.claim(t, name, name+"@example.org", ticked("weekly"))
			p := s.open(t, c.Link)
			end(name, c)
			s.press(t, p)
			s.enterCode(t, "verify", c.To, c.Code).Expect(t, http.StatusUnprocessableEntity)
			for _, reply := range []harness.Reply{s.consumeToken(t, c.Link), s.consumeCode(t, c.id, c.Code)} {
				if reply.Status != http.StatusGone && reply.Status != http.StatusNotFound {
					t.Errorf("%s: got %d %s", name, reply.Status, reply.Body)
				}
			}
		}
		expect.Equal(t, "consent events", s.count(t, "consent_events"), 0)
		expect.Equal(t, "subscribers who were erased", s.count(t, "subscribers WHERE email LIKE 'erased-%'"), 0)

		// Somebody else's claim on the address takes nothing of this one along.
		own := s.claim(t, "owner", ana, ticked("weekly"))
		s.claim(t, "impostor", ana, ticked("offers"))
		s.erase(t, object{"user_id": "impostor"})
		s.consumeToken(t, own.Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_in weekly")
	})
}

func TestConsentIsOnlyToWhatTheMailShowed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.signUp(t, ana, nil)
		s.consumeToken(t, s.claim(t, "1", ana).Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ana)

		s.join(t, ben)
		c := s.claim(t, "2", ben, ticked("weekly", "offers"))
		expect.NoText(t, c.Text, weeklyWording)
		s.leave(t, ben, "weekly")
		s.consumeToken(t, c.Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ben, "opt_in weekly", "opt_out weekly", "opt_in offers")

		c = s.claim(t, "3", cy, ticked("offers"), object{"mode": "code"})
		expect.Text(t, c.Text, offersWording)
		s.enterCode(t, "newsletter", cy, c.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectLedger(t, cy)
	})
}

func TestABadCheckboxIsRefusedAndAChangedOneIsAnotherRequest(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for field, box := range map[string]object{
			"subscribe.lists":        {"lists": []string{"monthly"}},
			"subscribe.form_version": {"form_version": "never"},
			"subscribe.first_name":   {"first_name": "a\nb"},
			"subscribe.ip":           {"ip": "here"},
		} {
			expectProblem(t, s.postVerification(t, "42", ana, object{"subscribe": with(object{"lists": []string{"weekly"}}, box)}), http.StatusUnprocessableEntity, field)
		}
		expect.Equal(t, "attempts", s.count(t, "attempts"), 0)

		ask := func(fields ...object) harness.Reply {
			return s.Call(t, verifications, with(object{"user_id": 42, "email": ana}, fields...), "Idempotency-Key", "same")
		}
		ask(ticked("weekly", "offers")).Expect(t, http.StatusCreated)
		expect.Equal(t, "replayed", ask(ticked("offers", "weekly")).Header.Get("Idempotent-Replayed"), "true")
		for _, changed := range []harness.Reply{ask(), ask(ticked("weekly")), ask(ticked("weekly", "offers"), object{"mode": "code"})} {
			expectProblem(t, changed, http.StatusUnprocessableEntity, "idempotency_key_reused")
		}
	})
}
