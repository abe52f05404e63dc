package apps_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestOneMailVerifiesAndSubscribes(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual)))
		s := both[0]
		ways := map[string]func(*harness.Replica, claim, *harness.Page) harness.Reply{
			"button": func(s *harness.Replica, _ claim, p *harness.Page) harness.Reply { return p.PostTo(s) },
			"code-form": func(s *harness.Replica, c claim, _ *harness.Page) harness.Reply {
				return postCode(t, s, "verify", c.To, c.Code)
			},
			"api-token": func(s *harness.Replica, c claim, _ *harness.Page) harness.Reply { return consumeLink(t, s, c.Link) },
			"api-code": func(s *harness.Replica, c claim, _ *harness.Page) harness.Reply {
				return s.ConsumeCode(t, c.id, c.Code)
			},
		}
		for way, answer := range ways {
			email := way + "@example.org"
			c := startClaim(t, s, way, email, object{"subscribe": object{"lists": []string{"weekly"}, "first_name": "Ada", "source": "register"}})
			p := s.OpenLink(t, c.Link)
			for _, text := range []string{c.Text, c.HTML, p.Body} {
				expect.Text(t, text, "Dev Fieldnotes", "The Weekly", harness.WeeklyWording)
				expect.NoText(t, text, harness.OffersWording)
			}
			expect.Text(t, c.Subject, "Verify your address and subscribe")
			expect.Equal(t, "before the answer", column(harness.Objects(s.Subscriber(t, email)["subscriptions"]), "status"), []string{"pending"})
			expectLedger(t, s, email)

			atOnce(6, func(i int) harness.Reply { return answer(both[i%2], c, p) })
			expectLedger(t, s, email, "opt_in weekly")
			line := s.Ledger(t, email)[0]
			expect.Fields(t, line, object{"source": "register", "form_version": "v1", "consent_text": harness.WeeklyWording})
			expect.Fields(t, s.ReadObject(t, verifications+"/"+c.id), object{"status": "consumed", "consumed_at": line["occurred_at"], "lists": []any{"weekly"}})
			expect.Fields(t, s.Subscriber(t, email), object{"first_name": "Ada"})
		}
		expect.Equal(t, "mails", s.SMTP.Count(), len(ways))
		expect.Text(t, program.Output(t, s.Env, "ledger", "verify"), "Events: 4. Mismatches: 0.")
	})
}

func TestAVerificationIsNotConsumedWithoutItsConsent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		c := startClaim(t, s, "42", ana, ticked("weekly"))
		if _, err := s.DB.Exec(s.Dialect(
			`CREATE TRIGGER broken BEFORE INSERT ON consent_events BEGIN SELECT RAISE(ABORT, 'broken'); END`,
			`CREATE TRIGGER broken BEFORE INSERT ON consent_events EXECUTE FUNCTION refuse('broken')`)); err != nil {
			t.Fatal(err)
		}
		consumeLink(t, s, c.Link).Expect(t, http.StatusInternalServerError)
		s.ExpectVerification(t, c.id, "pending", nil)
	})
}

func TestLeavingBeatsTheCheckboxButNotTheVerification(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for name, c := range map[string]struct {
			meanwhile func(email string)
			ledger    []string
		}{
			"one-list":   {func(email string) { s.Leave(t, email, "weekly") }, []string{"opt_out weekly", "opt_in offers"}},
			"everything": {func(email string) { s.Leave(t, email, "") }, []string{"opt_out"}},
			"then-a-stranger-signs-up": {func(email string) {
				s.Leave(t, email, "")
				signUpWith(t, s, email, nil)
			}, []string{"opt_out"}},
			"after-joining": {func(email string) {
				s.Join(t, email, "weekly")
				s.Leave(t, email, "weekly")
			}, []string{"opt_in weekly", "opt_out weekly", "opt_in offers"}},
			"only-a-stranger": {func(email string) { signUpWith(t, s, email, nil) }, []string{"opt_in weekly", "opt_in offers"}},
			"joined-by-form":  {func(email string) { s.Join(t, email, "weekly") }, []string{"opt_in weekly", "opt_in offers"}},
		} {
			email := name + "@example.org"
			claimed := startClaim(t, s, name, email, ticked("weekly", "offers"))
			c.meanwhile(email)
			expect.Fields(t, consumeLink(t, s, claimed.Link).Expect(t, http.StatusOK).JSON(t), object{"status": "consumed", "email": email})
			expectLedger(t, s, email, c.ledger...)
		}

		s.Leave(t, ana, "")
		consumeLink(t, s, startClaim(t, s, "42", ana, ticked("offers")).Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_out", "opt_in offers")
		program.Output(t, s.Env, "ledger", "verify")
	})
}

func TestLeavingAtTheSameMomentAsTheAnswerStands(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual)))
		for round := range 6 {
			email := fmt.Sprint(round, ana)
			c := startClaim(t, both[0], email, email, ticked("weekly"))
			expect.Equal(t, "answers", atOnce(2, func(i int) harness.Reply {
				if i == round%2 {
					return consumeLink(t, both[i], c.Link)
				}
				return both[i].Call(t, "/v1/unsubscribes", object{"email": email})
			}), map[int]int{http.StatusOK: 2})
			expect.Equal(t, "subscriptions", column(harness.Objects(both[0].Subscriber(t, email)["subscriptions"]), "status"), []string{"unsubscribed"})
		}
		program.Output(t, both[0].Env, "ledger", "verify")
	})
}

func TestACheckboxRecordsNothingOnceItsVerificationHasEnded(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for name, end := range map[string]func(user string, c claim){
			"replaced": func(user string, c claim) {
				consumeLink(t, s, startClaim(t, s, user, c.To).Link).Expect(t, http.StatusOK)
			},
			"cancelled":      func(_ string, c claim) { cancelVerification(t, s, c.id).Expect(t, http.StatusOK) },
			"timed-out":      func(string, claim) { pass(t, s, 30*time.Minute) },
			"erased-address": func(_ string, c claim) { s.Erase(t, object{"email": c.To}) },
			"erased-user":    func(user string, _ claim) { s.Erase(t, object{"user_id": user}) },
		} {
			c := startClaim(t, s, name, name+"@example.org", ticked("weekly"))
			p := s.OpenLink(t, c.Link)
			end(name, c)
			p.PostTo(s)
			postCode(t, s, "verify", c.To, c.Code).Expect(t, http.StatusUnprocessableEntity)
			for _, reply := range []harness.Reply{consumeLink(t, s, c.Link), s.ConsumeCode(t, c.id, c.Code)} {
				if reply.Status != http.StatusGone && reply.Status != http.StatusNotFound {
					t.Errorf("%s: got %d %s", name, reply.Status, reply.Body)
				}
			}
		}
		expect.Equal(t, "consent events", s.Count(t, "consent_events"), 0)
		expect.Equal(t, "subscribers who were erased", s.Count(t, "subscribers WHERE email LIKE 'erased-%'"), 0)

		// Somebody else's claim on the address takes nothing of this one along.
		own := startClaim(t, s, "owner", ana, ticked("weekly"))
		startClaim(t, s, "impostor", ana, ticked("offers"))
		s.Erase(t, object{"user_id": "impostor"})
		consumeLink(t, s, own.Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_in weekly")
	})
}

func TestConsentIsOnlyToWhatTheMailShowed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		signUpWith(t, s, ana, nil)
		consumeLink(t, s, startClaim(t, s, "1", ana).Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ana)

		s.Join(t, ben, "weekly")
		c := startClaim(t, s, "2", ben, ticked("weekly", "offers"))
		expect.NoText(t, c.Text, harness.WeeklyWording)
		s.Leave(t, ben, "weekly")
		consumeLink(t, s, c.Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ben, "opt_in weekly", "opt_out weekly", "opt_in offers")

		c = startClaim(t, s, "3", cy, ticked("offers"), object{"mode": "code"})
		expect.Text(t, c.Text, harness.OffersWording)
		postCode(t, s, "newsletter", cy, c.Code).Expect(t, http.StatusUnprocessableEntity)
		expectLedger(t, s, cy)
	})
}

func TestABadCheckboxIsRefusedAndAChangedOneIsAnotherRequest(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		for field, box := range map[string]object{
			"subscribe.lists":        {"lists": []string{"monthly"}},
			"subscribe.form_version": {"form_version": "never"},
			"subscribe.first_name":   {"first_name": "a\nb"},
			"subscribe.ip":           {"ip": "here"},
		} {
			postVerification(t, s, "42", ana, object{"subscribe": with(object{"lists": []string{"weekly"}}, box)}).ExpectBadField(t, field)
		}
		expect.Equal(t, "attempts", s.Count(t, "attempts"), 0)

		ask := func(fields ...object) harness.Reply {
			return s.Call(t, verifications, with(object{"user_id": 42, "email": ana}, fields...), "Idempotency-Key", "same")
		}
		ask(ticked("weekly", "offers")).Expect(t, http.StatusCreated)
		expect.Equal(t, "replayed", ask(ticked("offers", "weekly")).Header.Get("Idempotent-Replayed"), "true")
		for _, changed := range []harness.Reply{ask(), ask(ticked("weekly")), ask(ticked("weekly", "offers"), object{"mode": "code"})} {
			changed.ExpectProblem(t, http.StatusUnprocessableEntity, "idempotency_key_reused")
		}
	})
}
